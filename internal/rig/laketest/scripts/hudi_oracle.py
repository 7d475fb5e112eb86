"""Asks Hudi's own timeline and file-system view about a table."""

from typing import Any

from lake import File, Table, java_session, jvm
from pyspark.sql import SparkSession

EXTENSION = "org.apache.spark.sql.hudi.HoodieSparkSessionExtension"
CONF = {
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    # It would listen on every interface.
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    "hoodie.metadata.enable": "false",
}


def load(spark: SparkSession, location: str) -> Any:
    hudi = jvm(spark).org.apache.hudi
    conf = hudi.hadoop.fs.HadoopFSUtils.getStorageConf(_hadoop_conf(spark))
    builder = hudi.common.table.HoodieTableMetaClient.builder()
    return builder.setConf(conf).setBasePath(location).build()


def describe(spark: SparkSession, name: str, location: str) -> Table:
    client = load(spark, location)
    writes = client.getActiveTimeline().getCommitsTimeline().filterCompletedInstants()
    times = [instant.requestedTime() for instant in writes.getInstants()]
    resolver = jvm(spark).org.apache.hudi.common.table.TableSchemaResolver(client)
    fields = client.getTableConfig().getPartitionFields()
    return Table(
        Name=name,
        Location=location,
        Snapshot=max(times, default=""),
        Snapshots=len(times),
        Columns=[f.name() for f in resolver.getTableAvroSchema(False).getFields()],
        PartitionFields=list(fields.get()) if fields.isPresent() else [],
        Files=_files(spark, client) if times else [],
    )


def _files(spark: SparkSession, client: Any) -> list[File]:
    common = jvm(spark).org.apache.hudi.common
    engine = common.engine.HoodieLocalEngineContext(client.getStorageConf())
    by_listing = common.config.HoodieMetadataConfig.newBuilder().enable(False).build()
    # As in a query: a pending compaction opens a slice, which later logs join.
    timeline = client.getCommitsAndCompactionTimeline()
    timeline = timeline.filterCompletedAndCompactionInstants()
    latest = timeline.lastInstant().get().requestedTime()
    views = common.table.view.FileSystemViewManager
    view = views.createInMemoryFileSystemViewWithTimeline(
        engine, client, by_listing, timeline
    )
    planned = [p.getLeft() for p in view.getFileGroupsInPendingClustering().toArray()]
    planned += [
        p.getRight().getFileGroupId()
        for p in view.getPendingCompactionOperations().toArray()
    ]

    files = []
    for partition in common.fs.FSUtils.getAllPartitionPaths(engine, client, by_listing):
        slices = view.getLatestMergedFileSlicesBeforeOrOn(partition, latest)
        for file_slice in slices.toArray():
            found = [
                File(log.getPath().toString(), "log", "", log.getFileSize(), -1)
                for log in file_slice.getLogFiles().toArray()
            ]
            if file_slice.getBaseFile().isPresent():
                base = file_slice.getBaseFile().get()
                records = common.util.ParquetUtils().getRowCount(
                    client.getStorage(), base.getStoragePath()
                )
                found.append(
                    File(base.getPath(), "data", "parquet", base.getFileSize(), records)
                )
            for file in found:
                file.Partition = partition
                file.Pending = any(map(file_slice.getFileGroupId().equals, planned))
            files += found
    view.close()
    return files


def _hadoop_conf(spark: SparkSession) -> Any:
    return java_session(spark).sessionState().newHadoopConf()

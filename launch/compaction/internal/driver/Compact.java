package slipway;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Properties;
import java.util.Scanner;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Follows the steps in its jar, which Steps in driver.go writes. It is for Java 8, and Spark 3 and 4. */
public final class Compact {
  private final SparkSession spark = SparkSession.builder().getOrCreate();
  private String hudiTable;

  public static void main(String[] args) throws Exception {
    Compact job = new Compact();
    try (Scanner words = new Scanner(Compact.class.getResourceAsStream("steps"), "UTF-8")) {
      words.useDelimiter("\0");
      while (words.hasNext()) {
        job.step(words);
      }
    } catch (Exception | LinkageError e) {
      // Hudi's threads would keep the JVM alive. In a cluster's container, exiting would hide the cause.
      if (!job.spark.sparkContext().deployMode().equals("cluster")) {
        System.err.print("Exception in thread \"main\" ");
        e.printStackTrace();
        System.exit(1);
      }
      throw e;
    }
    job.spark.stop();
  }

  private void step(Iterator<String> words) throws Exception {
    String verb = words.next();
    String first = words.next().substring(1);
    String second = words.next().substring(1);
    switch (verb) {
      case "run":
        run(first);
        break;
      case "set":
        spark.conf().set(first, second);
        break;
      case "open":
        openHudi(first);
        break;
      case "cluster":
        String instant = schedule(second);
        if (instant != null) {
          System.out.println("scheduled the clustering " + instant);
          run(first + "'" + instant + "')");
        }
        break;
      default:
        throw new IllegalArgumentException("unknown step " + verb);
    }
  }

  private void run(String statement) throws Exception {
    for (int attempt = 1; ; attempt++) {
      try {
        System.out.println(spark.sql(statement).collectAsList());
        return;
      } catch (RuntimeException e) {
        // A writer that merges manifests meanwhile voids their rewrite, which is cheap to repeat.
        if (attempt == 5 || !String.valueOf(e.getMessage()).contains("could not be found in the latest snapshot")) {
          throw e;
        }
      }
    }
  }

  /** A client whose settings differ from the table's would build or drop parts of its metadata table. */
  private void openHudi(String location) throws IOException {
    hudiTable = location;
    Properties table = new Properties();
    Path file = new Path(location, ".hoodie/hoodie.properties");
    try (InputStream in = file.getFileSystem(spark.sparkContext().hadoopConfiguration()).open(file)) {
      table.load(in);
    }
    List<String> parts = Arrays.asList((table.getProperty("hoodie.table.metadata.partitions", "") + ","
        + table.getProperty("hoodie.table.metadata.partitions.inflight", "")).split(","));
    String[][] switches = {
      {"files", "enable"},
      {"column_stats", "index.column.stats.enable"},
      {"partition_stats", "index.partition.stats.enable"},
      {"bloom_filters", "index.bloom.filter.enable"},
      {"record_index", "record.index.enable"},
    };
    for (String[] pair : switches) {
      spark.conf().set("hoodie.metadata." + pair[1], String.valueOf(parts.contains(pair[0])));
    }
    // Before 1.0, Hudi does not look behind the prefix that spark-submit demands.
    for (scala.Tuple2<String, String> setting : spark.sparkContext().getConf().getAllWithPrefix("spark.hoodie.")) {
      spark.conf().unset("spark.hoodie." + setting._1());
      if (spark.conf().get("hoodie." + setting._1(), null) == null) {
        spark.conf().set("hoodie." + setting._1(), setting._2());
      }
    }
  }

  /**
   * Returns the instant of a new plan that names its owner, or null if there is nothing to do. The
   * procedure can do neither: without a new plan, it returns those that others have pending.
   */
  private String schedule(String owner) throws Exception {
    Class<?> option = Class.forName("org.apache.hudi.common.util.Option");
    Method create = Class.forName("org.apache.hudi.HoodieCLIUtils").getMethod(
        "createHoodieWriteClient", SparkSession.class, String.class, scala.collection.immutable.Map.class, scala.Option.class);
    Object none = Class.forName("scala.collection.immutable.Map$EmptyMap$").getField("MODULE$").get(null);
    Object client = create.invoke(null, spark, hudiTable, none, scala.Option.empty());
    try {
      Object metadata = option.getMethod("of", Object.class).invoke(null, Collections.singletonMap("slipway.owner", owner));
      Object instant = client.getClass().getMethod("scheduleClustering", option).invoke(client, metadata);
      return (String) option.getMethod("orElse", Object.class).invoke(instant, (Object) null);
    } finally {
      ((AutoCloseable) client).close();
    }
  }
}

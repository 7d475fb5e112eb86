"""Writes a table with every type that Spark and Iceberg share."""

from pyspark.sql import SparkSession

SparkSession.builder.getOrCreate().sql("""
    CREATE TABLE db.`all types` USING iceberg AS SELECT * FROM VALUES
    (true, -1, 9223372036854775807, float(0.1), double('nan'), decimal(12),
     -12345678901234567890.120, date'1960-02-29', timestamp'1969-12-31 23:59:59.5',
     timestamp_ntz'2026-01-01 00:00:00', 'é\\t', x'00ff', array(array(1, NULL), array()),
     map('a', 1.5, 'b', NULL), named_struct('x', 1, 'y z', array('s'))),
    (false, 0, 0, float('-inf'), -0.0d, 0, 0, date'2299-12-31', timestamp'2026-06-01',
     timestamp_ntz'1900-01-01 00:00:00', '', x'', array(), map(),
     named_struct('x', NULL, 'y z', array())),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, array(), map(),
     named_struct('x', 2, 'y z', array(NULL)))
    AS t(flag, small, big, single, double, whole, wide, day, at, local, `the text`, bytes,
         lists, pairs, fields)
""")

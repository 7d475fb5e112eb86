"""Runs one task, and then does as its argument says: report, hang or fail."""

import sys
import time

from pyspark import SparkContext

context = SparkContext()
context.parallelize([1], 1).count()
if sys.argv[1] == "report":
    token = context.getConf().get("spark.test.token", "")
    print("token:", token, "reversed:", token[::-1])
    print("shared:", context.getConf().get("spark.test.shared"))
elif sys.argv[1] == "hang":
    print("hanging", flush=True)
    time.sleep(600)
else:
    raise RuntimeError("the job's own mistake")

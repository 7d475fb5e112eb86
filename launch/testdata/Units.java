import java.util.function.LongSupplier;
import org.apache.spark.network.util.JavaUtils;

/** Prints how Spark reads each argument: as bytes, and as milliseconds. */
public final class Units {
  public static void main(String[] args) {
    for (String text : args) {
      System.out.println(
          show(() -> JavaUtils.byteStringAsBytes(text)) + " " + show(() -> JavaUtils.timeStringAsMs(text)));
    }
  }

  private static String show(LongSupplier parse) {
    try {
      return Long.toString(parse.getAsLong());
    } catch (IllegalArgumentException e) {
      return "error";
    }
  }
}

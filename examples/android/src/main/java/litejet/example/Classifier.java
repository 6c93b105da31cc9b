package litejet.example;

import android.content.res.AssetManager;
import android.graphics.Bitmap;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.Tensor;

/** Runs the assets model.tflite and labels.txt: a classifier of RGB pictures, such as MobileNet. */
final class Classifier {
  private static final int TIMED_RUNS = 5;

  private final ByteBuffer model;
  private final String[] labels;

  static final class Answer {
    String label;
    double milliseconds;
  }

  Classifier(AssetManager assets) throws IOException {
    try (DataInputStream file = new DataInputStream(assets.open("model.tflite"));
        BufferedReader lines =
            new BufferedReader(new InputStreamReader(assets.open("labels.txt")))) {
      byte[] bytes = new byte[file.available()];
      file.readFully(bytes);
      model = ByteBuffer.allocateDirect(bytes.length).order(ByteOrder.nativeOrder()).put(bytes);
      labels = lines.lines().toArray(String[]::new);
    }
  }

  /** The likeliest label, and the median time of a run after the first. */
  Answer classify(Bitmap photo, Interpreter.Options options) {
    try (Interpreter interpreter = new Interpreter(model, options)) {
      ByteBuffer input = pixels(photo, interpreter.getInputTensor(0));
      interpreter.run(input, null);
      long[] nanoseconds = new long[TIMED_RUNS];
      for (int run = 0; run < TIMED_RUNS; run++) {
        interpreter.run(input, null);
        nanoseconds[run] = interpreter.getLastNativeInferenceDurationNanoseconds();
      }
      Arrays.sort(nanoseconds);
      Answer answer = new Answer();
      answer.milliseconds = nanoseconds[TIMED_RUNS / 2] / 1e6;
      answer.label = likeliest(interpreter.getOutputTensor(0));
      return answer;
    }
  }

  /** Floats run from -1 to 1, and bytes over their whole range. */
  private static ByteBuffer pixels(Bitmap photo, Tensor input) {
    int height = input.shape()[1];
    int width = input.shape()[2];
    int[] colors = new int[width * height];
    Bitmap.createScaledBitmap(photo, width, height, true)
        .getPixels(colors, 0, width, 0, 0, width, height);
    DataType type = input.dataType();
    ByteBuffer pixels = ByteBuffer.allocateDirect(input.numBytes()).order(ByteOrder.nativeOrder());
    for (int color : colors) {
      for (int shift = 16; shift >= 0; shift -= 8) {
        int value = color >> shift & 255;
        if (type == DataType.FLOAT32) {
          pixels.putFloat(value / 127.5f - 1);
        } else {
          pixels.put((byte) (type == DataType.INT8 ? value - 128 : value));
        }
      }
    }
    return pixels;
  }

  private String likeliest(Tensor output) {
    int count = output.numElements();
    if (count != labels.length) {
      throw new IllegalArgumentException(count + " classes have " + labels.length + " labels");
    }
    DataType type = output.dataType();
    ByteBuffer scores = output.asReadOnlyBuffer();
    int best = 0;
    for (int i = 1; i < count; i++) {
      best = score(scores, type, i) > score(scores, type, best) ? i : best;
    }
    return labels[best];
  }

  private static float score(ByteBuffer scores, DataType type, int i) {
    if (type == DataType.FLOAT32) {
      return scores.getFloat(i * Float.BYTES);
    }
    return type == DataType.INT8 ? scores.get(i) : scores.get(i) & 255;
  }
}

package litejet.tests;

import static org.junit.Assert.assertTrue;
import static org.junit.Assume.assumeTrue;

import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import javax.imageio.ImageIO;
import org.json.JSONObject;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.InterpreterApi;
import org.tensorflow.lite.gpu.GpuDelegate;

/** The public models and photos, which live outside the repository, and ways to run them. */
final class Data {
  static final int MOBILENET_OPS = 31;

  private Data() {}

  static File file(String name) {
    File file = new File(System.getenv().getOrDefault("LITEJET_TEST_DATA", "../shared"), name);
    String absence = name + " is not in LITEJET_TEST_DATA";
    assertTrue(absence, file.exists() || !"true".equals(System.getenv("CI")));
    assumeTrue(absence, file.exists());
    return file;
  }

  static File model(String name) {
    return file("models/" + name + ".tflite");
  }

  /** One that tests/support/java_models.py has written. */
  static File generated(String name) {
    return new File("build/java/models", name + ".tflite");
  }

  /** The classes of one of Google's Android archives. */
  static File official(String artifact) {
    return new File("build/java/official", artifact + ".jar");
  }

  static File mobileNet() {
    return model("mobilenet_v1_0_25_224_uint8");
  }

  /** A small float model, from [N, 32, 32, 3] to [N, 10]. */
  static File resNet() {
    return model("resnet8_cifar10_f32");
  }

  static Interpreter open(File model, GpuDelegate delegate) {
    return new Interpreter(model, new Interpreter.Options().addDelegate(delegate));
  }

  static JSONObject report(GpuDelegate delegate) {
    return new JSONObject(delegate.getReport());
  }

  /** MobileNet's scores for the portrait. The buffer is not rewound, as in many apps. */
  static byte[] classify(InterpreterApi mobileNet) throws IOException {
    BufferedImage photo = ImageIO.read(file("images/grace_hopper_224.jpg"));
    ByteBuffer input = ByteBuffer.allocateDirect(224 * 224 * 3).order(ByteOrder.nativeOrder());
    for (int rgb : photo.getRGB(0, 0, 224, 224, null, 0, 224)) {
      input.put((byte) (rgb >> 16)).put((byte) (rgb >> 8)).put((byte) rgb);
    }
    byte[][] scores = new byte[1][1001];
    mobileNet.run(input, scores);
    return scores[0];
  }

  /** Whether fewer than three other classes score as high as 653, "military uniform". */
  static boolean showsUniform(byte[] scores) {
    int asHigh = 0;
    for (byte score : scores) {
      asHigh += (score & 255) >= (scores[653] & 255) ? 1 : 0;
    }
    return asHigh <= 3;
  }

  /** A batch for ResNet. A longer one starts with the same picture. */
  static float[][][][] noise(int batch) {
    Random random = new Random(1);
    float[][][][] pictures = new float[batch][32][32][3];
    for (float[][][] picture : pictures) {
      for (float[][] row : picture) {
        for (float[] pixel : row) {
          for (int channel = 0; channel < 3; channel++) {
            pixel[channel] = 100 + 20 * random.nextFloat();
          }
        }
      }
    }
    return pictures;
  }

  /** ResNet's scores for the first picture of a batch. */
  static float[] score(InterpreterApi resNet, int batch) {
    float[][] scores = new float[batch][10];
    resNet.run(noise(batch), scores);
    return scores[0];
  }

  static float[] scoreOnCpu() {
    try (Interpreter interpreter = new Interpreter(resNet())) {
      return score(interpreter, 1);
    }
  }
}

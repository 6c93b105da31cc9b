<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>litejet</groupId>
    <artifactId>litejet-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>litejet-gpu</artifactId>
  <description>org.tensorflow.lite.gpu on Litejet, with its native library.</description>

  <properties>
    <litejet.libraries>libtensorflowlite_gpu_jni.so</litejet.libraries>
  </properties>

  <dependencies>
    <!-- Whichever interpreter the app uses brings these classes. -->
    <dependency>
      <groupId>litejet</groupId>
      <artifactId>litejet-tflite-api</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>

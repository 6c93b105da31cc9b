<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>litejet</groupId>
    <artifactId>litejet-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>litejet-example</artifactId>
  <description>The example, and the tests. Both use the packaged jars, as a user would.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <!-- PoCL would come before llvmpipe, and takes minutes to compile a MobileNet. -->
    <litejet.options>backend=opengl;allow_software=1</litejet.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>litejet</groupId>
      <artifactId>litejet-interpreter</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.json</groupId>
      <artifactId>json</artifactId>
      <version>20240303</version>
      <scope>test</scope>
    </dependency>
    <!-- The official classes, which stay off the class path. -->
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-lite</artifactId>
      <version>2.16.1</version>
      <type>aar</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-lite-api</artifactId>
      <version>2.16.1</version>
      <type>aar</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-lite-gpu</artifactId>
      <version>2.16.1</version>
      <type>aar</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.tensorflow</groupId>
      <artifactId>tensorflow-lite-gpu-api</artifactId>
      <version>2.14.0</version>
      <type>aar</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>${litejet.root}/examples/java</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>native-libraries</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>javadoc</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>official-classes</id>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <macrodef name="extract">
                  <attribute name="artifact"/>
                  <sequential>
                    <copy tofile="${litejet.jars}/official/@{artifact}.jar">
                      <zipentry zipfile="${org.tensorflow:@{artifact}:aar}" name="classes.jar"/>
                    </copy>
                  </sequential>
                </macrodef>
                <extract artifact="tensorflow-lite"/>
                <extract artifact="tensorflow-lite-api"/>
                <extract artifact="tensorflow-lite-gpu"/>
                <extract artifact="tensorflow-lite-gpu-api"/>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-Xcheck:jni -XX:+AllowUserSignalHandlers</argLine>
          <workingDirectory>${litejet.root}</workingDirectory>
          <environmentVariables>
            <LITEJET_OPTIONS>${litejet.options}</LITEJET_OPTIONS>
            <LC_ALL>C.UTF-8</LC_ALL>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>

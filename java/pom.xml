<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>litejet</groupId>
  <artifactId>litejet-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>api</module>
    <module>gpu</module>
    <module>interpreter</module>
    <module>tests</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>8</maven.compiler.release>
    <litejet.root>${project.basedir}/../..</litejet.root>
    <litejet.jars>${litejet.root}/build/java</litejet.jars>
    <!-- The CMake build to take the native libraries from. -->
    <litejet.build>${litejet.root}/build/dev</litejet.build>
    <litejet.classesOnly>false</litejet.classesOnly>
  </properties>

  <build>
    <directory>${litejet.jars}/${project.artifactId}</directory>
    <finalName>${project.artifactId}</finalName>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.13.0</version>
          <configuration>
            <compilerArgs>
              <!-- From JDK 21, "options" warns of nothing but the Java 8 target. -->
              <arg>-Xlint:all,-options</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <outputDirectory>${litejet.jars}</outputDirectory>
          </configuration>
        </plugin>
        <!-- Ant does the work of the dependency and Javadoc plugins, and is a far smaller download. -->
        <plugin>
          <artifactId>maven-antrun-plugin</artifactId>
          <version>3.1.0</version>
          <executions>
            <execution>
              <id>native-libraries</id>
              <phase>generate-resources</phase>
              <goals>
                <goal>run</goal>
              </goals>
              <configuration>
                <skip>${litejet.classesOnly}</skip>
                <target>
                  <copy todir="${project.build.outputDirectory}/litejet/linux-${os.arch}">
                    <filelist dir="${litejet.build}/java/lib" files="${litejet.libraries}"/>
                  </copy>
                </target>
              </configuration>
            </execution>
            <execution>
              <id>javadoc</id>
              <phase>package</phase>
              <goals>
                <goal>run</goal>
              </goals>
              <configuration>
                <skip>${maven.javadoc.skip}</skip>
                <target>
                  <javadoc sourcepath="${project.build.sourceDirectory}" packagenames="org.*"
                           classpathref="maven.compile.classpath" encoding="UTF-8"
                           destdir="${project.build.directory}/javadoc" failonerror="true"
                           additionalparam="-quiet -Xdoclint:all,-missing -Werror"/>
                  <zip basedir="${project.build.directory}/javadoc"
                       destfile="${litejet.jars}/${project.artifactId}-javadoc.jar"/>
                </target>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>

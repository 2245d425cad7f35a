<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tests</groupId>
  <artifactId>all</artifactId>
  <version>1.0.0</version>
  <packaging>pom</packaging>
  <description>Compiles the Kotlin example and the test programs, and lists the jars that they run with</description>

  <modules>
    <module>../../../examples/bedrock_kotlin</module>
    <module>programs</module>
  </modules>

  <build>
    <defaultGoal>compile</defaultGoal>
  </build>
</project>

<launch>
  <arg name="image" default="/camera/image_raw" description="The camera's topic"/>
  <arg name="compressed" default="false" description="Whether its type is CompressedImage"/>
  <arg name="params" default="$(find-pkg-share action_sensor_ros)/config/bridge.yaml" description="A file of parameters"/>
  <arg name="name" default="action_sensor" description="The node's name, under which its topics lie"/>

  <node pkg="action_sensor_ros" exec="bridge" name="$(var name)" output="screen">
    <remap from="image" to="$(var image)"/>
    <param from="$(var params)"/>
    <param name="compressed" value="$(var compressed)"/>
  </node>
</launch>

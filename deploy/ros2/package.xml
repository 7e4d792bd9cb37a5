<?xml version="1.0"?>
<package format="3">
  <name>action_sensor_ros</name>
  <version>0.3.0</version>
  <description>Sends a camera topic to the action-sensor daemon, and publishes who is there and what they do.</description>
  <maintainer email="action-sensor@example.com">action-sensor</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>python3-msgpack</exec_depend>
  <exec_depend>python3-zmq</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

<?xml version="1.0"?>
<package format="3">
  <name>vision_msgs</name>
  <version>4.1.0</version>
  <description>Only the messages that the tests need.</description>
  <maintainer email="action-sensor@example.com">action-sensor</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>

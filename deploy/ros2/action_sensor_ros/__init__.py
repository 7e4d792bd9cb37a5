"""Connects a ROS 2 camera topic to the action-sensor daemon. It runs on Python 3.10."""

from setuptools import setup

NAME = "action_sensor_ros"

setup(
    name=NAME,
    version="0.3.0",
    packages=[NAME],
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", ["launch/bridge.launch.xml"]),
        (f"share/{NAME}/config", ["config/bridge.yaml"]),
    ],
    license="Apache-2.0",
    entry_points={"console_scripts": [f"bridge = {NAME}.node:main"]},
)

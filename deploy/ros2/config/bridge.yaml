/**:
  ros__parameters:
    camera: robot                 # its name in the daemon's settings
    push: tcp://127.0.0.1:5558    # that camera's push:// source
    events: tcp://127.0.0.1:5556  # the daemon's bind
    http: http://127.0.0.1:8556   # the daemon's http
    # phrases: ["falling down", "waving | 0.4"]
    # position_file: /var/lib/robot/action_sensor.position
    # Across a network:
    # server_key: 'SENSOR_PUBLIC_KEY'
    # key_file: /etc/robot/client.key_secret
    # token_file: /etc/robot/console.token

# One sensor and its broker. Copy env.example to .env, edit it and sensor.toml, then: docker compose up -d
name: action-sensor

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, unlike the default

services:
  sensor:
    <<: *confined
    build:
      context: ../..
      target: cpu
    hostname: sensor # which other services here can look up; without console.url, a webhook's links name it
    depends_on: [mosquitto]
    stop_grace_period: 30s
    env_file: .env
    environment:
      ACTION_SENSOR_CONFIG: /etc/action-sensor/sensor.toml
      ACTION_SENSOR_MQTT__PASSWORD: ${MQTT_PASSWORD:?set it in .env}
    ports: ["${ADDRESS:-127.0.0.1}:8556:8556"]
    volumes:
      - data:/data
      - ./sensor.toml:/etc/action-sensor/sensor.toml:ro

  mosquitto:
    <<: *confined
    image: eclipse-mosquitto:2
    user: "1883:1883"
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in .env}
    command:
      - sh
      - -c
      - mosquitto_passwd -b -c /tmp/passwords sensor "$$MQTT_PASSWORD" && exec mosquitto -c /mosquitto/config/mosquitto.conf
    ports: ["${ADDRESS:-127.0.0.1}:1883:1883"]
    volumes:
      - broker:/mosquitto/data
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro

volumes:
  data:
  broker:

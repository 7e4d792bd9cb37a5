# Automations for Home Assistant 2026.7 or later; add them to its automations.yaml. docs/mqtt.md describes the entities.
# They are for a rule called "yard". Put in the name of your own, and the notify action of your phone.

- id: action_sensor_notify
  alias: Send each alert to a phone
  mode: queued  # two alerts can come in the same moment
  max: 50
  triggers:
    # A state trigger would fire again after each reconnect.
    - trigger: event.received
      target:
        entity_id:
          - event.rule_yard_alert  # list more rules here, and each replica's
      options:
        event_type: [alert]
  variables:
    tag: "alert-{{ trigger.to_state.attributes.alert }}"
    image: "{{ device_entities(device_id(trigger.entity_id)) | select('match', 'image[.]') | first | default('') }}"
  actions:
    - action: notify.mobile_app_my_phone
      data:
        message: "{{ trigger.to_state.attributes.text }}"
        # The app fetches the picture from Home Assistant with its own login.
        data: >-
          {{ {'tag': tag, 'image': '/api/image_proxy/' ~ image ~ '?for=' ~ tag}
             if trigger.to_state.attributes.picture and image else {'tag': tag} }}

- id: action_sensor_arm
  alias: Arm the yard when everyone has left
  triggers:
    - trigger: numeric_state
      entity_id: zone.home
      below: 1
    # In case the sensor was away when they left.
    - trigger: state
      entity_id: switch.rule_yard_armed
      from: unavailable
  conditions:
    - condition: numeric_state
      entity_id: zone.home
      below: 1
  actions:
    - action: switch.turn_on
      target:
        entity_id: switch.rule_yard_armed

- id: action_sensor_disarm
  alias: Disarm the yard when someone comes home
  triggers:
    - trigger: state
      entity_id: zone.home
      from: "0"
      not_to: [unavailable, unknown]
  actions:
    - action: switch.turn_off
      target:
        entity_id: switch.rule_yard_armed

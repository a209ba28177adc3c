homeassistant: {name: Test, latitude: 0, longitude: 0, elevation: 0, unit_system: metric, time_zone: UTC, country: GB}
probe:
demo:
input_boolean: {heater: }
climate:
  - {platform: generic_thermostat, name: Coarse, unique_id: coarse, heater: input_boolean.heater,
     target_sensor: sensor.outside_temperature, precision: 1.0, target_temp: 18}
alarm_control_panel:
  - {platform: manual, name: House, code: "1234", arming_time: 600}
template:
  - light:
      - {name: Dead, unique_id: dead, availability: "{{ false }}", turn_on: [stop: dead], turn_off: [stop: dead]}
  - sensor:
      - {name: New, state: "{{ none }}"}

handler:
  type: deterministic
  service: home.lights
  method: set_state
  parameter_mapping:
    room: "{entities.room}"
    state: "{entities.action}"

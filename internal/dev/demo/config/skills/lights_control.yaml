handler:
  type: deterministic
  service: home.lights
  method: set_state
  parameter_mapping:
    room: "{entities.room}"
    state: "{entities.action}"
phrases:
  - "turn {action} the {room} lights"
  - "turn the {room} lights {action}"
  - "turn {action} the lights" # in the room that heard it
reply: "The {room} lights are {action}."

name: home.lights
version: "1.0"
description: The lights, by room.
methods:
  - name: set_state
    description: Switch a room's lights on or off, and set their brightness.
    input:
      room: {type: string, required: true, description: 'A room, or "all" for every room that you may use.'}
      state: {type: enum, values: [on, off]}
      brightness: {type: int, range: [0, 100], description: "In percent. Leave it out to keep each lamp's last level."}
    output:
      success: {type: bool}
      offline: {type: string, description: "Devices that were left out, which makes success false. The others were set."}
    side_effect: true
    idempotent: true
    timeout_ms: 3000
  - name: get_state
    description: Report whether a room's lights are on, and how bright.
    input:
      room: {type: string, required: true, description: 'A room, or "all" for every room that you may use.'}
    output:
      state: {type: enum, values: [on, off], required: true}
      brightness: {type: int, range: [0, 100]}
    side_effect: false
    timeout_ms: 3000

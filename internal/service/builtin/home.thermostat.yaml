name: home.thermostat
version: "1.0"
description: Heating and cooling, by room. Temperatures are in the thermostat's own unit.
methods:
  - name: set_temperature
    description: Set the temperature that a room's thermostat aims for, in its own unit.
    input:
      room: {type: string, description: May be left out when there is one thermostat.}
      temperature: {type: float, range: [0, 100], required: true}
    output:
      success: {type: bool}
      offline: {type: string, description: "Devices that were left out, which makes success false. The others were set."}
    idempotent: true
  - name: set_mode
    description: Set a thermostat's mode.
    input:
      room: {type: string, description: May be left out when there is one thermostat.}
      mode: {type: enum, values: [off, heat, cool, heat_cool, auto, dry, fan_only], required: true}
    output:
      success: {type: bool}
      offline: {type: string, description: "Devices that were left out, which makes success false. The others were set."}
    idempotent: true
  - name: get_state
    description: Report a room's temperature, and its thermostat's target and mode.
    input:
      room: {type: string, description: May be left out when there is one thermostat.}
    output:
      temperature: {type: float}
      target: {type: float}
      mode: {type: string}
    side_effect: false

name: vehicle.climate
version: "1.0"
description: A vehicle's heating and cooling.
methods:
  - name: set_temperature
    description: Set the temperature at a seat, in °C.
    input:
      temperature: {type: float, range: [14, 32], required: true}
      zone: {type: enum, values: [driver, passenger], default: driver}
    output:
      success: {type: bool}
    idempotent: true
  - name: set_fan
    description: Set the fan's speed at a seat, in percent.
    input:
      speed: {type: int, range: [0, 100], required: true}
      zone: {type: enum, values: [driver, passenger], default: driver}
    output:
      success: {type: bool}
    idempotent: true
  - name: set_air_conditioning
    description: Switch the air conditioning on or off.
    input:
      active: {type: bool, required: true}
    output:
      success: {type: bool}
    idempotent: true
  - name: get_state
    description: Report a seat's temperature in °C, its fan's speed, and the air conditioning.
    input:
      zone: {type: enum, values: [driver, passenger], default: driver}
    output:
      temperature: {type: float}
      fan_speed: {type: int}
      air_conditioning: {type: bool}
    side_effect: false

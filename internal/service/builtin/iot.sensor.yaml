name: iot.sensor
version: "1.0"
description: Sensors and their latest readings.
methods:
  - name: list
    description: List the sensors that can be read.
    output:
      sensors:
        type: list
        required: true
        items:
          sensor: {type: string, required: true}
          description: {type: string}
          unit: {type: string}
    side_effect: false
  - name: read
    description: Read a sensor. A number comes as value, anything else as text; age_ms says how old the reading is, where that is known.
    input:
      sensor: {type: string, required: true, description: A name from list.}
    output:
      sensor: {type: string, required: true}
      value: {type: float}
      text: {type: string}
      unit: {type: string}
      age_ms: {type: int}
    side_effect: false

name: vehicle.media
version: "1.0"
description: A vehicle's media player.
methods:
  - name: play
    description: Start playing.
    output:
      success: {type: bool}
    idempotent: true
  - name: stop
    description: Stop playing. There is no pause.
    output:
      success: {type: bool}
    idempotent: true
  - name: skip
    description: Skip one track.
    input:
      direction: {type: enum, values: [forward, backward], default: forward}
    output:
      success: {type: bool}
    idempotent: false
  - name: set_volume
    description: Set the volume, in percent.
    input:
      volume: {type: int, range: [0, 100], required: true}
    output:
      success: {type: bool}
    idempotent: true
  - name: get_state
    description: Report the player's latest action, such as PLAY or STOP, its volume and its track.
    output:
      action: {type: string}
      volume: {type: int}
      track: {type: string}
    side_effect: false

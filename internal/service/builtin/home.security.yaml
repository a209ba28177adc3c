name: home.security
version: "1.0"
description: The alarm panel.
methods:
  - name: arm
    description: Arm the alarm. The answer's state is "arming" while an exit delay runs.
    input:
      mode: {type: enum, values: [away, home, night], default: away}
      code: {type: string, secret: true}
    output:
      success: {type: bool}
      state: {type: string}
    idempotent: true
  # Not idempotent: each wrong code counts towards a lock-out, and someone may have armed it in between.
  - name: disarm
    description: Disarm the alarm.
    input:
      code: {type: string, secret: true}
    output:
      success: {type: bool}
      state: {type: string}
  - name: status
    description: Report the alarm's state, such as disarmed, arming, armed_away or triggered.
    output:
      state: {type: string, required: true}
    side_effect: false

routines:
  hello: {on: online, cooldown: 876000h, room: kitchen, user: ada, tool: sleep_exit}
  bins: {at: "07:19:52", room: kitchen, user: ada, tool: show, arguments: {text: Bins}}

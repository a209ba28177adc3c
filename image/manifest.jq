# The manifest for Raspberry Pi Imager. Imager lists the Zero 2 W under pi3-64bit.
{
  imager: {
    devices: [
      {name: "Raspberry Pi 5", tags: ["pi5-64bit"]},
      {name: "Raspberry Pi 4 or 400", tags: ["pi4-64bit"]},
      {name: "Raspberry Pi 3 or Zero 2 W", tags: ["pi3-64bit"]}
    ] | map(. + {description: .name, icon: "", matching_type: "inclusive"})
  },
  os_list: [{
    name: "comstar \($version)",
    description: "A comstar terminal. Give your Wi-Fi in the settings, start the Pi, and approve the code that it shows.",
    icon: "",
    url: $url,
    extract_size: $size,
    extract_sha256: $sha256,
    image_download_size: $download,
    release_date: $date,
    devices: ["pi3-64bit", "pi4-64bit", "pi5-64bit"],
    init_format: "cloudinit"
  }]
}

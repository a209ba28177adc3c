package audio

import "strings"

// A rank says how likely a device is to be the one that the room wants. The lowest is best.
type rank int

const (
	unranked rank = iota // a sound server's, or simulated
	ownDefault
	usbOneWay // a speaker with no microphone cannot be a microphone's headphone socket, nor the other way round
	usbBothWays
	hat
	webcam
	soundingHDMI
	otherCard
	jack
	unknownHDMI
	silentHDMI
	emptyHDMI // never used
)

var reasons = map[rank]string{
	ownDefault:   "ALSA's configuration makes it the default",
	usbOneWay:    "USB comes first",
	usbBothWays:  "USB comes first",
	hat:          "it is a HAT, and nothing on USB comes before it",
	webcam:       "it is a camera's, and there is no other on USB or a HAT",
	soundingHDMI: "its screen takes sound, and there is none on USB or a HAT",
	otherCard:    "there is none on USB or a HAT",
	jack:         "there is none on USB, a HAT or HDMI; whether anything is in the jack cannot be told",
	unknownHDMI:  "there is no other; whether a screen is connected cannot be told",
	silentHDMI:   "there is no other, though its screen does not say that it takes sound",
}

func (c card) rank(kind string) rank {
	switch {
	case c.camera && kind == kindMic:
		return webcam
	case c.usb && c.plays && c.records:
		return usbBothWays
	case c.usb:
		return usbOneWay
	case c.jack:
		return jack
	case c.deviceTree:
		return hat
	}
	return otherCard
}

// reason says why a device that heads its choices does so.
func (e endpoint) reason(want string) string {
	switch {
	case want != "" && e.rank == soundingHDMI:
		return "it is named, and its screen takes sound"
	case want != "":
		return "it is named"
	case e.Backend == backendPulse && e.Default:
		return "it is the sound server's default"
	}
	return reasons[e.rank]
}

func isHDMI(descriptions ...string) bool { return mentions(descriptions, "hdmi", "displayport") }

// isDrowsy recognises HDMI and Bluetooth from whatever describes a device.
func isDrowsy(descriptions ...string) bool {
	return isHDMI(descriptions...) || mentions(descriptions, "bluez", "bluetooth", "bluealsa")
}

func mentions(descriptions []string, words ...string) bool {
	text := strings.ToLower(strings.Join(descriptions, " "))
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

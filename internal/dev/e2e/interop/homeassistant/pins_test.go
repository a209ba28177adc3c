//go:build interop

package homeassistant

const version, python = "2026.12.4", "3.14"

// pins are Home Assistant, and what the manifests of its default integrations and of those in testdata require.
// Two of them are built from source, with g++. The frontend, whose pages are never opened, is two patches older than its manifest asks.
func pins() []string {
	return []string{
		"homeassistant==" + version, "home-assistant-frontend==20261125.5", "paho-mqtt==2.1.0", "mcp==2.3.0",
		"gazetteer-matcher==1.1.0", "hassil==3.13.1", "home-assistant-intents==2026.12.1", "aiogithubapi==26.0.0",
		"pymicro-vad==1.0.1", "pyspeex-noise==1.0.2", "mutagen==1.48.1", "ha-ffmpeg==3.2.2", "PyTurboJPEG==1.8.3",
		"infrared-protocols==10.9.0", "rf-protocols==4.3.0", "psutil-home-assistant==0.0.1", "ifaddr==0.2.0",
		"av==19.0.2", "numpy==2.3.2", "aiohasupervisor==0.11.0",
	}
}

package picture

import (
	"encoding/binary"
	"image"
	"math"
)

// xyzToSRGB starts from ICC's connection space, whose white is D50.
var xyzToSRGB = [3][3]float64{
	{3.1338561, -1.6168667, -0.4906146},
	{-0.9787684, 1.9161415, 0.0334540},
	{0.0719453, -0.2289914, 1.4052427},
}

// toSRGB converts from an ICC profile that gives primaries, such as Display P3, and does nothing for any other.
// A tone curve that is not a plain gamma is taken to be sRGB's.
func toSRGB(img *image.RGBA, profile []byte) {
	matrix, ok := primaries(profile)
	if !ok {
		return
	}
	var linear [256]float64
	for i, gamma := 0, plainGamma(profile); i < len(linear); i++ {
		linear[i] = toLight(float64(i)/255, gamma)
	}
	const steps = 1 << 14
	encoded := make([]uint8, steps+1)
	for i := range encoded {
		encoded[i] = uint8(255*fromLight(float64(i)/steps) + 0.5)
	}
	for pixel := img.Pix; len(pixel) >= 4; pixel = pixel[4:] {
		r, g, b := linear[pixel[0]], linear[pixel[1]], linear[pixel[2]]
		for i, row := range &matrix {
			pixel[i] = encoded[int(steps*min(1, max(0, row[0]*r+row[1]*g+row[2]*b))+0.5)]
		}
	}
}

func primaries(profile []byte) (matrix [3][3]float64, ok bool) {
	for column, name := range []string{"rXYZ", "gXYZ", "bXYZ"} {
		xyz := profileTag(profile, name)
		if len(xyz) < 20 {
			return matrix, false
		}
		for i, row := range xyzToSRGB {
			matrix[i][column] = row[0]*fixed(xyz[8:]) + row[1]*fixed(xyz[12:]) + row[2]*fixed(xyz[16:])
		}
	}
	return matrix, true
}

// plainGamma is 0 if the curve is of another kind.
func plainGamma(profile []byte) float64 {
	switch curve := profileTag(profile, "gTRC"); {
	case len(curve) >= 14 && string(curve[:12]) == "curv\x00\x00\x00\x00\x00\x00\x00\x01":
		return float64(binary.BigEndian.Uint16(curve[12:])) / 256
	case len(curve) >= 16 && string(curve[:10]) == "para\x00\x00\x00\x00\x00\x00":
		return fixed(curve[12:])
	}
	return 0
}

func profileTag(profile []byte, name string) []byte {
	const countAt, entrySize = 128, 12
	if len(profile) < countAt+4 {
		return nil
	}
	entries := profile[countAt+4:]
	for left := binary.BigEndian.Uint32(profile[countAt:]); left > 0 && len(entries) >= entrySize; left-- {
		start, size := int64(binary.BigEndian.Uint32(entries[4:])), int64(binary.BigEndian.Uint32(entries[8:]))
		if string(entries[:4]) == name && start+size <= int64(len(profile)) {
			return profile[start : start+size]
		}
		entries = entries[entrySize:]
	}
	return nil
}

func fixed(number []byte) float64 { return float64(int32(binary.BigEndian.Uint32(number))) / 65536 }

func toLight(value, gamma float64) float64 {
	switch {
	case gamma > 0:
		return math.Pow(value, gamma)
	case value <= 0.04045:
		return value / 12.92
	}
	return math.Pow((value+0.055)/1.055, 2.4)
}

func fromLight(light float64) float64 {
	if light <= 0.0031308 {
		return light * 12.92
	}
	return 1.055*math.Pow(light, 1/2.4) - 0.055
}

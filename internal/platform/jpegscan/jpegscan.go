// Package jpegscan reads the headers of a JPEG, and bounds the work of decoding a JPEG, in which a scan of a dozen bytes visits every pixel.
package jpegscan

import "bytes"

// Max is how many scans a JPEG may have. Encoders write about ten.
const Max = 32

// Count looks for a scan's marker, and the high byte of its length. It may count a
// thumbnail's scans too, but unlike a parser it cannot be led past one that the decoder finds.
func Count(jpeg []byte) int { return bytes.Count(jpeg, []byte("\xff\xda\x00")) }

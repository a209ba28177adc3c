package camera

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"unsafe"
)

func TestV4L2LayoutIsTheKernels(t *testing.T) {
	var buffer v4l2Buffer
	program := "#include <stddef.h>\n#include <linux/videodev2.h>\n"
	for theirs, ours := range map[string]uintptr{
		"VIDIOC_S_FMT": setFormat, "VIDIOC_S_PARM": setParameters, "VIDIOC_REQBUFS": requestBuffers, "VIDIOC_QUERYBUF": queryBuffer,
		"VIDIOC_QBUF": queueBuffer, "VIDIOC_DQBUF": dequeueBuffer, "VIDIOC_STREAMON": streamOn,
		"V4L2_PIX_FMT_MJPEG": formatMJPG, "V4L2_PIX_FMT_JPEG": formatJPEG, "V4L2_BUF_FLAG_ERROR": bufferError,
		"V4L2_BUF_TYPE_VIDEO_CAPTURE": videoCapture, "V4L2_MEMORY_MMAP": memoryMapped,
		"V4L2_PIX_FMT_YUYV": formatYUYV, "V4L2_COLORSPACE_REC709": spaceRec709, "V4L2_COLORSPACE_JPEG": spaceJPEG,
		"V4L2_YCBCR_ENC_DEFAULT": encodingDefault, "V4L2_YCBCR_ENC_709": encoding709,
		"V4L2_QUANTIZATION_DEFAULT": rangeDefault, "V4L2_QUANTIZATION_FULL_RANGE": rangeFull,
		"offsetof(struct v4l2_format, fmt.pix.bytesperline)":          unsafe.Offsetof(v4l2Format{}.stride),
		"offsetof(struct v4l2_format, fmt.pix.colorspace)":            unsafe.Offsetof(v4l2Format{}.space),
		"offsetof(struct v4l2_format, fmt.pix.ycbcr_enc)":             unsafe.Offsetof(v4l2Format{}.encoding),
		"offsetof(struct v4l2_format, fmt.pix.quantization)":          unsafe.Offsetof(v4l2Format{}.valueRange),
		"offsetof(struct v4l2_buffer, memory)":                        unsafe.Offsetof(buffer.memory),
		"offsetof(struct v4l2_buffer, m.offset)":                      unsafe.Offsetof(buffer.offset),
		"offsetof(struct v4l2_buffer, length)":                        unsafe.Offsetof(buffer.length),
		"offsetof(struct v4l2_format, fmt.pix.pixelformat)":           unsafe.Offsetof(v4l2Format{}.pixels),
		"offsetof(struct v4l2_streamparm, parm.capture.timeperframe)": unsafe.Offsetof(v4l2Parameters{}.seconds),
	} {
		program += fmt.Sprintf("_Static_assert(%s == %du, %[1]q);\n", theirs, ours)
	}
	compiler := exec.Command("cc", "-fsyntax-only", "-xc", "-")
	compiler.Stdin = strings.NewReader(program)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v (`make test` installs the compiler)\n%s", err, output)
	}
}

func TestWhatIsNoCameraFails(t *testing.T) {
	mustFail(t, open(t, "/dev/v4l/absent"), "plugged in")
	if err := readDevice(nil, "/dev/null"); err == nil || !strings.Contains(err.Error(), "that it is a camera") {
		t.Errorf("/dev/null: %v", err)
	}
}

package admin

import "testing"

func TestALiveBackupAtAndOverItsSize(t *testing.T) {
	archive := make(backupBuffer, 128<<20-1, 128<<20)
	for over := range 2 {
		if _, err := archive.Write([]byte{0}); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

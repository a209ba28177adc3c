package display

// KeepSignal makes a blank screen black, instead of powering its output down, whenever needed is true:
// HDMI carries sound only along with a picture. Needed must not block, and is asked at least every three seconds.
func (s *Screen) KeepSignal(needed func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	find := s.find
	if find == nil {
		return
	}
	s.find = func() (*panel, error) {
		found, err := find()
		if err == nil {
			found.keepSignal = needed
		}
		return found, err
	}
	if s.panel != nil {
		s.panel.keepSignal = needed
	}
}

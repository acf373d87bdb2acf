package disk

import "errors"

// CheckReachesEnd refuses one segment that has later ones beside it, for a question about the partition's present state.
func (l *Log) CheckReachesEnd() error {
	if l.Segments[len(l.Segments)-1].BaseOffset < l.folder.Segments[len(l.folder.Segments)-1].BaseOffset {
		return errors.New("later segments may have newer records: give the partition's directory")
	}
	return nil
}

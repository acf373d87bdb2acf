package records

import (
	"cmp"
	"fmt"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/text/textfile"
	"kwhere/kafka/record"
)

// JSON is the record on one line, as produce --input jsonl takes it.
func (r *Record) JSON() []byte {
	line := recordjson.Open(nil, r.Batch.Topic, r.Batch.Partition, &r.Record)
	if r.Batch.Outcome == record.Aborted {
		line = append(line, `,"aborted":true`...)
	}
	return append(line, '}')
}

// FileName is the name to suggest for [Record.Save].
func (r *Record) FileName() string {
	return fmt.Sprintf("%s-%d-%d.json", cmp.Or(r.Batch.Topic, "record"), max(r.Batch.Partition, 0), r.Offset)
}

// Save writes the record's JSON to a file. Without overwrite, it fails with fs.ErrExist if the file exists.
func (r *Record) Save(path string, overwrite bool) error {
	return textfile.WritePrivately(path, append(r.JSON(), '\n'), overwrite)
}

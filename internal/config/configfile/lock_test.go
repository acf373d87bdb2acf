package configfile

import (
	"fmt"
	"sync"
	"testing"
)

func TestEditsAtTheSameTimeAreAllKept(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	const count = 16
	var editors sync.WaitGroup
	for i := range count {
		editors.Go(func() {
			if err := Add(Cluster{Name: fmt.Sprint("c", i), Brokers: "a"}); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	if file, err := Load(); err != nil || len(file.Clusters) != count {
		t.Errorf("the file has %v, %v", file.Names(), err)
	}
}

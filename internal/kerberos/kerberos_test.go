package kerberos

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKrb5ConfAsDistributionsShipIt(t *testing.T) {
	included := t.TempDir()
	write(t, included, "site.conf", "[libdefaults]\n default_realm = SITE\n[realms]\n SITE =\n {\n kdc = tcp/a:750\n kdc = [::1]\n }\n")
	write(t, included, "site.conf.bak", "[realms]\n OLD = {\n kdc = old\n }\n")
	r := must(readRealms([]string{write(t, t.TempDir(), "krb5.conf", "\ufeffincludedir "+included+"\r\n"+`
[logging]
  kdc = FILE:/var/log/kdc.log
[libdefaults]
  dns_canonicalize_hostname = fallback
  default_realm = OTHER
[realms]
  OTHER = {
    auth_to_local_names = {
      kdc = nobody
    }
    kdc = b # the first
  }
[domain_realm]
  .Example.com = OTHER
`)}))
	if diff := cmp.Diff(map[string][]string{"SITE": {"a:750", "[::1]:88"}, "OTHER": {"b:88"}}, r.kdcs); diff != "" {
		t.Error(diff)
	}
	if c := r.forLibrary(); c.LibDefaults.DefaultRealm != "SITE" || c.ResolveRealm("kafka.example.com") != "OTHER" {
		t.Errorf("read %+v", r)
	}
}

// refusingKDC answers every request with an error, and counts them.
func refusingKDC(t *testing.T, code int32) (Options, *atomic.Int32) {
	listener, asked := must(net.Listen("tcp", "127.0.0.1:0")), new(atomic.Int32)
	t.Cleanup(func() { listener.Close() })
	refusal := messages.NewKRBError(nameOf("krbtgt/TEST"), "TEST", code, "")
	reply := must(refusal.Marshal())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var size uint32
			_ = binary.Read(conn, binary.BigEndian, &size)
			_, _ = io.CopyN(io.Discard, conn, int64(size))
			asked.Add(1)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
			conn.Close()
		}
	}()
	keys, dir := keytab.New(), t.TempDir()
	if err := keys.AddEntry("app", "TEST", "password", time.Now(), 1, aesTypes[1]); err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("[libdefaults]\ndns_lookup_kdc = false\n[realms]\nTEST = {\nkdc = %s\n}\n", listener.Addr())
	return Options{
		ConfigFiles: []string{write(t, dir, "krb5.conf", config)}, Keytab: write(t, dir, "app.keytab", string(must(keys.Marshal()))),
	}, asked
}

func TestAClockThatIsOffIsNamedAndTheKDCIsNotFlooded(t *testing.T) {
	options, asked := refusingKDC(t, errorcode.KRB_AP_ERR_SKEW)
	login := must(New(options))
	for i := range 20 {
		if _, err := login.Check(t.Context(), fmt.Sprint("kafka-", i, ".test")); !strings.Contains(fmt.Sprint(err), "clock") {
			t.Fatalf("got %v", err)
		}
	}
	if n := asked.Load(); n == 0 || n > 5 {
		t.Errorf("the KDC was asked %d times", n)
	}
}

func TestDamagedFilesAreRefusedWithoutTheirBytes(t *testing.T) {
	options, _ := refusingKDC(t, errorcode.KRB_ERR_GENERIC)
	whole := string(must(os.ReadFile(options.Keytab)))
	for _, text := range []string{"", "\x05", "\x05\x04\x00\x0c", whole[:len(whole)-9]} {
		path := write(t, t.TempDir(), "file", text)
		for _, o := range []Options{{Keytab: path}, {UseCache: true, Cache: "FILE:" + path}} {
			if err := must(New(o)).Prepare(t.Context()); !hasCause(err, path+" is not a") && !hasCause(err, "the keytab") {
				t.Errorf("%q gave %v", text, err)
			}
		}
	}
}

func TestAServerWithoutTheKeyIsRefused(t *testing.T) {
	c := conversation{key: types.EncryptionKey{KeyType: aesTypes[1], KeyValue: make([]byte, 16)}}
	forged := "\x05\x04\x01\xff\x00\x0c\x00\x00" + strings.Repeat("\x00", 8) + "\x01\x00\x00\x00" + strings.Repeat("x", 12)
	for _, challenge := range []string{"", forged} {
		if _, _, err := c.next([]byte(challenge)); err == nil {
			t.Errorf("%q was accepted", challenge)
		}
	}
}

package keystore

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"
)

func load(t testing.TB, names string) (stores [][]byte) {
	t.Helper()
	for _, name := range strings.Fields(names) {
		if name == "plain.key" {
			stores = append(stores, plainKey(t))
			continue
		}
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		stores = append(stores, data)
	}
	return stores
}

// plainKey is made here, so that no key lies open. The files are those that only OpenSSL and keytool can vouch for.
func plainKey(t testing.TB) []byte {
	t.Helper()
	key, _, _, err := pkcs12.DecodeChain(load(t, "openssl.p12")[0], "store-pw")
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

var identityFiles = map[string]Passwords{
	"plain.key ca.pem client.pem":  {},
	"aes.key client.pem ca.pem":    {Key: "key-pw"},
	"3des.key client.pem ca.pem":   {Key: "key-pw"},
	"legacy.key client.pem ca.pem": {Key: "key-pw"},
	"openssl.p12":                  {Store: "store-pw"},
	"keys.pkcs12":                  {Store: "store-pw", Key: "key-pw"},
	"keys.jks":                     {Store: "store-pw", Key: "key-pw"},
}

func TestEachFormGivesTheSameIdentity(t *testing.T) {
	for names, passwords := range identityFiles {
		found, err := Identities(passwords, load(t, names)...)
		if err != nil || len(found) != 1 || found[0].Leaf.Subject.CommonName != "client" || len(found[0].Certificate) != 2 {
			t.Errorf("%s: %d identities, %v", names, len(found), err)
		}
	}
}

func TestPEMOnOneLine(t *testing.T) {
	for _, end := range []string{"", " ", `\n`, "\r\n"} {
		for _, key := range []string{"aes.key", "legacy.key"} {
			files := load(t, key+" client.pem")
			text := strings.ReplaceAll(string(files[0])+string(files[1]), "\n", end)
			if _, err := Identities(Passwords{Key: "key-pw"}, []byte(text)); err != nil {
				t.Errorf("%s with %q for line ends: %v", key, end, err)
			}
		}
	}
}

func TestAuthorities(t *testing.T) {
	for name, password := range map[string]string{
		"ca.pem": "", "ca.der": "", "trust.pkcs12": "store-pw", "trust.jks": "store-pw", "./trust.jks": "",
	} {
		found, err := Authorities(load(t, name)[0], password)
		if err != nil || len(found) != 1 || found[0].Subject.CommonName != "authority" {
			t.Errorf("%s: %d authorities, %v", name, len(found), err)
		}
	}
	if found, err := Authorities(load(t, "keys.jks")[0], "store-pw"); len(found) == 0 {
		t.Errorf("a key store does not serve as a trust store: %v", err)
	}
}

func TestAWrongPasswordIsNamed(t *testing.T) {
	for names, passwords := range identityFiles {
		want := ErrStorePassword
		if passwords.Store == "" {
			want = ErrKeyPassword
		}
		if _, err := Identities(Passwords{"wrong", "wrong"}, load(t, names)...); passwords != (Passwords{}) && !errors.Is(err, want) {
			t.Errorf("%s: %v", names, err)
		}
	}
	if _, err := Identities(Passwords{Store: "store-pw"}, load(t, "keys.jks")...); !errors.Is(err, ErrKeyPassword) {
		t.Errorf("without the key's own password: %v", err)
	}
}

func TestWhatIsNoIdentity(t *testing.T) {
	for names, want := range map[string]string{
		"trust.jks":             "no private key",
		"trust.pkcs12":          "no private key",
		"plain.key ca.pem":      "no certificate belongs",
		"scrypt.key client.pem": "convert it",
		"make.sh":               "not PEM, JKS or PKCS#12",
	} {
		if _, err := Identities(Passwords{Store: "store-pw"}, load(t, names)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", names, err, want)
		}
	}
}

func TestACutFileIsAnError(t *testing.T) {
	for names, passwords := range identityFiles {
		for _, share := range []int{0, 1, 5, 9} {
			stores := load(t, names)
			stores[0] = stores[0][:len(stores[0])*share/10]
			if _, err := Identities(passwords, stores...); err == nil {
				t.Errorf("%s opens with %d tenths of it", names, share)
			}
		}
	}
}

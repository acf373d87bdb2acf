package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
	"software.sslmate.com/src/go-pkcs12"
)

func openJKS(data []byte, passwords Passwords, withKeys bool) (contents, error) {
	store := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	// The store's password only guards a checksum at the end, which Java also skips if it has none.
	switch err := store.Load(bytes.NewReader(data), jksPassword(passwords.Store)); {
	case err == nil:
	case !strings.Contains(err.Error(), "invalid digest"):
		return contents{}, fmt.Errorf("the JKS file is damaged: %w", err)
	case passwords.Store != "":
		return contents{}, ErrStorePassword
	}
	var found contents
	for _, alias := range store.Aliases() {
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
			found.add(trusted.Certificate.Content)
			continue
		}
		chain, _ := store.GetPrivateKeyEntryCertificateChain(alias) // the only other kind of entry
		for _, certificate := range chain {
			found.add(certificate.Content)
		}
		if !withKeys {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, jksPassword(cmp.Or(passwords.Key, passwords.Store)))
		if err != nil {
			return contents{}, ErrKeyPassword
		}
		key, err := parseKey(entry.PrivateKey)
		if err != nil {
			return contents{}, err
		}
		found.keys = append(found.keys, key)
	}
	return found, nil
}

// jksPassword converts a password for the library, which treats each byte as one character.
func jksPassword(password string) []byte {
	latin1, _ := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	return latin1
}

// openPKCS12 also tries the key's password, since users of kcat and of Java may have set only that one.
func openPKCS12(data []byte, passwords Passwords) (contents, error) {
	password := cmp.Or(passwords.Store, passwords.Key)
	if trusted, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return contents{certificates: trusted}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	switch {
	case err == nil:
		return contents{certificates: append([]*x509.Certificate{first}, others...), keys: []crypto.PrivateKey{key}}, nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return contents{}, ErrStorePassword
	}
	return contents{}, fmt.Errorf("it cannot be read as PKCS#12 (%w): convert it to PEM with openssl pkcs12", err)
}

package keystore

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"hash"
	"slices"

	"golang.org/x/text/encoding/unicode"
)

const (
	pbes2        = "1.2.840.113549.1.5.13"   // what OpenSSL writes
	pbeSHA1And3  = "1.2.840.113549.1.12.1.3" // PBE-SHA1-3DES, which Kafka's users choose since older Javas read no other
	pbkdf2Scheme = "1.2.840.113549.1.5.12"

	// maxIterations keeps a damaged file from taking hours.
	maxIterations = 10_000_000
)

var errEncryption = errors.New("the key's encryption is damaged or not supported: convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc")

var pbkdf2Hashes = map[string]func() hash.Hash{
	"":                    sha1.New,
	"1.2.840.113549.2.7":  sha1.New,
	"1.2.840.113549.2.9":  sha256.New,
	"1.2.840.113549.2.10": sha512.New384,
	"1.2.840.113549.2.11": sha512.New,
}

var cbcCiphers = map[string]struct {
	keySize int
	create  func([]byte) (cipher.Block, error)
}{
	"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
	"2.16.840.1.101.3.4.1.22": {24, aes.NewCipher},
	"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
	"1.2.840.113549.3.7":      {24, des.NewTripleDESCipher},
}

// derivation holds the parameters of PBKDF2, and in its first two fields those of PKCS#12's own scheme.
type derivation struct {
	Salt       []byte
	Iterations int
	KeySize    int                      `asn1:"optional"`
	Hash       pkix.AlgorithmIdentifier `asn1:"optional"`
}

// decryptPKCS8 opens an EncryptedPrivateKeyInfo (RFC 5958), which the standard library cannot.
func decryptPKCS8(der []byte, password string) ([]byte, error) {
	var info struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	if _, err := asn1.Unmarshal(der, &info); err != nil {
		return nil, errEncryption
	}
	setUp, known := map[string]func([]byte, string) (cipher.Block, []byte, error){
		pbes2: setUpPBES2, pbeSHA1And3: setUpPKCS12,
	}[info.Scheme.Algorithm.String()]
	if !known {
		return nil, errEncryption
	}
	block, iv, err := setUp(info.Scheme.Parameters.FullBytes, password)
	if err != nil || len(iv) != block.BlockSize() || len(info.Data) == 0 || len(info.Data)%len(iv) != 0 {
		return nil, errEncryption
	}
	plain := make([]byte, len(info.Data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, info.Data)
	padding := int(plain[len(plain)-1])
	return plain[:max(0, len(plain)-padding)], nil
}

// setUpPBES2 follows RFC 8018.
func setUpPBES2(parameters []byte, password string) (block cipher.Block, iv []byte, err error) {
	var parts struct{ Derivation, Cipher pkix.AlgorithmIdentifier }
	if _, err := asn1.Unmarshal(parameters, &parts); err != nil {
		return nil, nil, err
	}
	d, err := parseDerivation(parts.Derivation.Parameters.FullBytes)
	newHash, kind := pbkdf2Hashes[d.Hash.Algorithm.String()], cbcCiphers[parts.Cipher.Algorithm.String()]
	if err != nil || parts.Derivation.Algorithm.String() != pbkdf2Scheme || newHash == nil || kind.create == nil {
		return nil, nil, errEncryption
	}
	key, err := pbkdf2.Key(newHash, password, d.Salt, d.Iterations, kind.keySize)
	if err != nil {
		return nil, nil, err
	}
	block, err = kind.create(key)
	return block, parts.Cipher.Parameters.Bytes, err
}

func setUpPKCS12(parameters []byte, password string) (block cipher.Block, iv []byte, err error) {
	const forKey, forIV = 1, 2
	d, err := parseDerivation(parameters)
	if err != nil {
		return nil, nil, err
	}
	block, err = des.NewTripleDESCipher(d.pkcs12Bytes(password, forKey, 24))
	return block, d.pkcs12Bytes(password, forIV, des.BlockSize), err
}

func parseDerivation(der []byte) (d derivation, err error) {
	_, err = asn1.Unmarshal(der, &d)
	if err == nil && (len(d.Salt) == 0 || d.Iterations < 1 || d.Iterations > maxIterations) {
		err = errEncryption
	}
	return d, err
}

// pkcs12Bytes derives n bytes as in RFC 7292, appendix B.2, with SHA-1.
func (d derivation) pkcs12Bytes(password string, purpose byte, n int) []byte {
	const size = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, size/len(b)+2)[:(len(b)+size-1)/size*size] }
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password + "\x00"))
	input := slices.Concat(fill(d.Salt), fill(wide))
	var out []byte
	for len(out) < n {
		sum := sha1.Sum(slices.Concat(fill([]byte{purpose}), input))
		for range d.Iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		out = append(out, sum[:]...)
		addend := fill(sum[:])
		for block := range slices.Chunk(input, size) { // block += addend + 1
			for i, carry := size-1, 1; i >= 0; i-- {
				carry += int(block[i]) + int(addend[i])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return out[:n]
}

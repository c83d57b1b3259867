// Makes the certificates of the HTTPS proxy. The build loads this module, with its libraries in the same file, at the
// first call of one of its exports. bin/build-on-demand.js says what that asks of it.
//
// A program's environment names the authority's certificate, and `spawn` cannot wait for one to be made. So this uses
// the schemas that @peculiar/x509 is built on, with Node's synchronous signing. That package's own generator is
// asynchronous, and needs a global `Reflect` polyfill in the user's process.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { AsnConvert, OctetString } from '@peculiar/asn1-schema'
import * as x509 from '@peculiar/asn1-x509'

const COMMON_NAME = '2.5.4.3'
const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2'

/** Fixed dates, since a test may fake the clock. The key and the trust in it end with the run anyway. */
const VALIDITY = { notBefore: new Date('1970-01-01'), notAfter: new Date('2199-01-01') }

/** The subject or the issuer of a certificate. */
interface Party {
  commonName: string
  /** In DER. */
  publicKey: Uint8Array
  keyId: Uint8Array
  privateKey: KeyObject
}

/** A certificate authority. It is plain data, so that another thread can be given it. */
export interface Authority extends Party {
  /** In PEM. */
  certificate: string
}

export function newAuthority(): Authority {
  const self = newParty('respool authority')
  const constraints = new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 })
  const certificate = signed(self, self, [
    extension(x509.id_ce_basicConstraints, constraints, { critical: true }),
    extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), { critical: true }),
  ])
  return { ...self, certificate }
}

/** A key and a certificate for a server with this name or address, in PEM. */
export function issue(authority: Authority, host: string): { key: string; cert: string } {
  const server = newParty('respool proxy')
  const name = new x509.GeneralName(isIP(host) ? { iPAddress: host } : { dNSName: host })
  const cert = signed(server, authority, [
    extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), { critical: true }),
    extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
    extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName([name])),
  ])
  return { key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(), cert }
}

function signed(subject: Party, issuer: Party, extensions: x509.Extension[]): string {
  const algorithm = new x509.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 })
  const keyIdentifier = new x509.KeyIdentifier(issuer.keyId)
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    // The first byte keeps the number positive, and free of leading zeros.
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: algorithm,
    issuer: nameOf(issuer),
    validity: new x509.Validity(VALIDITY),
    subject: nameOf(subject),
    subjectPublicKeyInfo: AsnConvert.parse(subject.publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      ...extensions,
      // Python 3.13 refuses a chain without these two.
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(subject.keyId)),
      extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
    ]),
  })
  const signature = sign('sha256', Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer.privateKey)
  const signatureValue = Uint8Array.from(signature).buffer
  const certificate = new x509.Certificate({ tbsCertificate, signatureAlgorithm: algorithm, signatureValue })
  return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString()
}

function newParty(title: string): Party {
  const keys = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const publicKey = keys.publicKey.export({ type: 'spki', format: 'der' })
  const keyId = createHash('sha256').update(publicKey).digest().subarray(0, 20)
  // Clients look an issuer up by its name, and a run inside another run trusts two authorities.
  return { commonName: `${title} ${keyId.toString('hex', 0, 6)}`, publicKey, keyId, privateKey: keys.privateKey }
}

function nameOf({ commonName }: Party): x509.Name {
  const value = new x509.AttributeValue({ utf8String: commonName })
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value })
  return new x509.Name([new x509.RelativeDistinguishedName([attribute])])
}

function extension(extnID: string, value: object, { critical = false } = {}): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) })
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/cipher.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

#include "common/util/clock.h"
#include "common/wire/sack.h"

// How long the collector uses one token, or one failure to get it.
#define TOKEN_KEPT_MS (5 * SECOND_MS)
#define FAILURE_KEPT_MS (SECOND_MS / 4)

#define TAG_BYTES crypto_aead_chacha20poly1305_ietf_ABYTES
#define NONCE_BYTES crypto_aead_chacha20poly1305_ietf_NPUBBYTES

_Static_assert(CIPHER_KEY_BYTES == crypto_kx_PUBLICKEYBYTES, "a public key");
_Static_assert(CIPHER_KEY_BYTES == crypto_kx_SESSIONKEYBYTES, "a connection's key");

// What a token signs. The role keeps it from passing for the other side's, or for one of Slurm's
// own.
struct claim {
    char role[16];
    uint8_t public_key[CIPHER_KEY_BYTES];
    uint8_t challenge[CHALLENGE_BYTES]; // zeroes from the collector
};

#define COLLECTOR "jobeff server 1"
#define CALLER "jobeff caller 1"

// The keys are set before the first greeting, and never change.
static struct {
    struct claim claim;
    uint8_t secret_key[crypto_kx_SECRETKEYBYTES];
    struct buffer token;
    struct failure failure;
    int64_t kept_until_ms;
} collector;

int cipher_greet(struct cipher *cipher, const struct site *site, struct buffer *greeting,
                 struct failure *failure)
{
    if (sodium_init() < 0)
        return FAIL(failure, "libsodium does not start");
    if (!*collector.claim.role) {
        collector.claim = (struct claim){.role = COLLECTOR};
        crypto_kx_keypair(collector.claim.public_key, collector.secret_key);
    }
    if (ms_until(collector.kept_until_ms) == 0) {
        collector.token.size = 0;
        int status = sack_sign(site, (uid_t)-1, &collector.claim, sizeof collector.claim,
                               monotonic_ms() + SECOND_MS, &collector.token, &collector.failure);
        collector.kept_until_ms = monotonic_ms() + (status == 0 ? TOKEN_KEPT_MS : FAILURE_KEPT_MS);
    }
    if (collector.token.size == 0)
        return FAIL(failure, "%s", collector.failure.text);
    randombytes_buf(cipher->challenge, sizeof cipher->challenge);
    return buffer_append(greeting, cipher->challenge, sizeof cipher->challenge) < 0 ||
                   buffer_append(greeting, collector.token.bytes, collector.token.size) < 0
               ? FAIL(failure, "out of memory")
               : 0;
}

// Checks the token that starts at `offset`, and sets the peer. Returns where the token ends, or 0.
static size_t take_claim(struct cipher *cipher, const struct site *site,
                         const struct buffer *packet, size_t offset, int64_t deadline,
                         struct claim *claim, struct failure *failure)
{
    const uint8_t *end =
        packet->size > offset ? memchr(packet->bytes + offset, '\0', packet->size - offset) : NULL;

    if (sack_check(site, end ? (const char *)packet->bytes + offset : "", deadline, &cipher->peer,
                   claim, sizeof *claim, failure) < 0)
        return 0;
    if (memcmp(claim->role, cipher->is_caller ? COLLECTOR : CALLER, sizeof claim->role) != 0) {
        failure_describe(failure, "auth/slurm: the token was made for something else");
        return 0;
    }
    return (size_t)(end - packet->bytes) + 1;
}

// The collector's key lasts, and anyone can sign a caller's public key again. With the challenge in
// them, no two connections have the same keys.
static void bind_keys(struct cipher *cipher)
{
    uint8_t *const keys[] = {cipher->receiving_key, cipher->sending_key};
    uint8_t exchanged[CIPHER_KEY_BYTES];

    for (size_t i = 0; i < LENGTH(keys); i++) {
        memcpy(exchanged, keys[i], sizeof exchanged);
        crypto_generichash(keys[i], CIPHER_KEY_BYTES, cipher->challenge, sizeof cipher->challenge,
                           exchanged, sizeof exchanged);
    }
}

int cipher_take_greeting(struct cipher *cipher, const struct site *site,
                         const struct buffer *greeting, int64_t deadline, struct failure *failure)
{
    uint8_t secret_key[crypto_kx_SECRETKEYBYTES];
    struct claim claim;

    cipher->is_caller = true;
    if (sodium_init() < 0)
        return FAIL(failure, "libsodium does not start");
    if (take_claim(cipher, site, greeting, sizeof cipher->challenge, deadline, &claim, failure) ==
        0)
        return -1;
    memcpy(cipher->challenge, greeting->bytes, sizeof cipher->challenge);
    crypto_kx_keypair(cipher->public_key, secret_key);
    cipher->has_keys =
        crypto_kx_client_session_keys(cipher->receiving_key, cipher->sending_key,
                                      cipher->public_key, secret_key, claim.public_key) == 0;
    bind_keys(cipher);
    sodium_memzero(secret_key, sizeof secret_key);
    return cipher->has_keys ? 0 : FAIL(failure, "auth/slurm: the collector's key is no key");
}

// Returns where the caller's token ends, or 0.
static size_t take_caller(struct cipher *cipher, const struct site *site,
                          const struct buffer *packet, int64_t deadline, struct failure *failure)
{
    struct claim claim;
    size_t end = take_claim(cipher, site, packet, 0, deadline, &claim, failure);

    if (end == 0)
        return 0;
    if (sodium_memcmp(claim.challenge, cipher->challenge, sizeof claim.challenge) != 0) {
        failure_describe(
            failure, "auth/slurm: the request was made for another connection, and is replayed");
        return 0;
    }
    cipher->has_keys = crypto_kx_server_session_keys(cipher->receiving_key, cipher->sending_key,
                                                     collector.claim.public_key,
                                                     collector.secret_key, claim.public_key) == 0;
    bind_keys(cipher);
    if (!cipher->has_keys)
        failure_describe(failure, "auth/slurm: the caller's key is no key");
    return cipher->has_keys ? end : 0;
}

static void next_nonce(uint64_t *count, uint8_t nonce[NONCE_BYTES])
{
    uint64_t number = htole64((*count)++);

    memset(nonce, 0, NONCE_BYTES);
    memcpy(nonce, &number, sizeof number);
}

// The seal also covers the token, so that no one can put their own before another's request.
int cipher_seal(struct cipher *cipher, const struct site *site, const struct buffer *plain,
                int64_t deadline, struct buffer *packet, struct failure *failure)
{
    struct claim claim = {.role = CALLER};
    uint8_t nonce[NONCE_BYTES];

    if (!cipher->has_keys)
        return FAIL(failure, "auth/slurm: the other side is not known");
    memcpy(claim.public_key, cipher->public_key, sizeof claim.public_key);
    memcpy(claim.challenge, cipher->challenge, sizeof claim.challenge);
    if (cipher->is_caller && cipher->sent == 0 &&
        sack_sign(site, cipher->peer, &claim, sizeof claim, deadline, packet, failure) < 0)
        return -1;

    size_t token_size = packet->size;
    uint8_t *sealed = buffer_extend(packet, plain->size + TAG_BYTES);
    if (!sealed)
        return FAIL(failure, "out of memory");
    next_nonce(&cipher->sent, nonce);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain->bytes, plain->size,
                                              packet->bytes, token_size, NULL, nonce,
                                              cipher->sending_key);
    return 0;
}

int cipher_open(struct cipher *cipher, const struct site *site, const struct buffer *packet,
                int64_t deadline, struct buffer *plain, struct failure *failure)
{
    uint8_t nonce[NONCE_BYTES];
    size_t token_size = 0;

    if (!cipher->is_caller && cipher->received == 0 &&
        (token_size = take_caller(cipher, site, packet, deadline, failure)) == 0)
        return -1;

    size_t size = packet->size - token_size;
    uint8_t *opened = size > TAG_BYTES ? buffer_extend(plain, size - TAG_BYTES) : NULL;
    next_nonce(&cipher->received, nonce);
    if (!opened || crypto_aead_chacha20poly1305_ietf_decrypt(
                       opened, NULL, NULL, packet->bytes + token_size, size, packet->bytes,
                       token_size, nonce, cipher->receiving_key) != 0) {
        cipher->has_keys = false;
        return FAIL(failure, "auth/slurm: the message was changed on its way");
    }
    return 0;
}

#include "core/mindir/cipher.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kGcmMagic = "\xD8\x5E\x3A\x7F";
constexpr std::string_view kCbcMagic = "\xD9\x5E\x3A\x7F";
constexpr std::string_view kSm4Magic = "\xDA\x5E\x3A\x7F";
// The size of an IV, of a GCM tag, and of the most padding that CBC adds.
constexpr int kAesBlock = 16;
// GCM takes only the start of the stored IV in MindSpore 2.10, and took all of it before.
constexpr int kGcmIvSize = 12;
// MindSpore reads blocks of up to 64 MiB.
constexpr size_t kWrittenBlock = size_t{4} << 20;

std::string_view MagicOf(Cipher cipher) {
  return cipher == Cipher::kAesGcm ? kGcmMagic : kCbcMagic;
}
int TagSize(Cipher cipher) { return cipher == Cipher::kAesGcm ? kAesBlock : 0; }
std::string_view UsedPart(Cipher cipher, std::string_view iv) {
  return iv.substr(0, cipher == Cipher::kAesGcm ? kGcmIvSize : kAesBlock);
}
bool IsKeySize(size_t size) { return size == 16 || size == 24 || size == 32; }

absl::Status CheckKey(std::string_view key) {
  if (IsKeySize(key.size())) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("an AES key has 16, 24 or 32 bytes, but this one has ", key.size()));
}

const unsigned char* Unsigned(const char* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}
unsigned char* Unsigned(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

// OpenSSL would otherwise seek its configuration in a folder of the machine that built the tools.
void StartOpenSsl() { OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr); }

// Appends the encrypted or decrypted `input` to `output`. Encrypting fills `tag`, and decrypting
// checks it.
bool Transform(Cipher cipher, bool encrypts, std::string_view key, std::string_view iv,
               std::string& tag, std::string_view input, std::string& output) {
  StartOpenSsl();
  const bool is_gcm = cipher == Cipher::kAesGcm;
  const std::string name = absl::StrCat("AES-", key.size() * 8, is_gcm ? "-GCM" : "-CBC");
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* const context = owner.get();
  const auto control = [&](int command, size_t size, void* data) {
    return !is_gcm || EVP_CIPHER_CTX_ctrl(context, command, static_cast<int>(size), data) == 1;
  };
  const size_t start = output.size();
  output.resize(start + input.size() + kAesBlock);
  unsigned char* const out = Unsigned(output.data() + start);
  int body = 0;
  int tail = 0;
  const bool succeeded = context != nullptr &&
                         EVP_CipherInit_ex(context, EVP_get_cipherbyname(name.c_str()), nullptr,
                                           nullptr, nullptr, encrypts ? 1 : 0) == 1 &&
                         control(EVP_CTRL_AEAD_SET_IVLEN, iv.size(), nullptr) &&
                         EVP_CipherInit_ex(context, nullptr, nullptr, Unsigned(key.data()),
                                           Unsigned(iv.data()), -1) == 1 &&
                         EVP_CipherUpdate(context, out, &body, Unsigned(input.data()),
                                          static_cast<int>(input.size())) == 1 &&
                         (encrypts || control(EVP_CTRL_AEAD_SET_TAG, tag.size(), tag.data())) &&
                         EVP_CipherFinal_ex(context, out + body, &tail) == 1 &&
                         (!encrypts || control(EVP_CTRL_AEAD_GET_TAG, tag.size(), tag.data()));
  output.resize(succeeded ? start + body + tail : start);
  return succeeded;
}

absl::Status Damaged() { return absl::DataLossError("an encrypted block is truncated or damaged"); }

absl::StatusOr<std::string_view> Take(std::string_view& bytes, int64_t count) {
  if (count < 0 || count > std::ssize(bytes)) return Damaged();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// A field is a 32-bit length and that many bytes.
absl::StatusOr<std::string_view> TakeField(std::string_view& bytes) {
  int32_t length = 0;
  ASSIGN_OR_RETURN(const std::string_view prefix, Take(bytes, sizeof length));
  std::memcpy(&length, prefix.data(), sizeof length);
  return Take(bytes, length);
}

std::string Field(std::string_view bytes) {
  const auto length = static_cast<int32_t>(bytes.size());
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&length), sizeof length),
                      bytes);
}

absl::Status EncryptBlock(Cipher cipher, std::string_view key, std::string_view plain,
                          ByteSink sink) {
  std::string iv(kAesBlock, '\0');
  std::string tag(TagSize(cipher), '\0');
  std::string encrypted;
  StartOpenSsl();
  if (RAND_bytes(Unsigned(iv.data()), kAesBlock) != 1 ||
      !Transform(cipher, /*encrypts=*/true, key, UsedPart(cipher, iv), tag, plain, encrypted)) {
    return absl::InternalError("OpenSSL could not encrypt");
  }
  return sink(absl::StrCat(MagicOf(cipher), tag, Field(Field(iv) + Field(encrypted))));
}

}  // namespace

absl::StatusOr<std::string> LoadKey(const std::string& file, const std::string& variable) {
  if (file.empty() && variable.empty()) return "";
  if (!file.empty() && !variable.empty()) {
    return absl::InvalidArgumentError("give the key in a file or in a variable, not in both");
  }
  std::string key;
  if (!file.empty()) {
    ASSIGN_OR_RETURN(key, ReadFile(file, /*max_bytes=*/1024));
  } else if (const char* const value = std::getenv(variable.c_str())) {
    key = value;
  } else {
    // The name is not shown, in case the user typed the key in its place.
    return absl::InvalidArgumentError("the environment variable for the key is not set");
  }
  // A binary key may itself end in these bytes.
  for (const char line_end : {'\n', '\r'}) {
    if (!IsKeySize(key.size()) && key.ends_with(line_end)) key.pop_back();
  }
  RETURN_IF_ERROR(CheckKey(key));
  return key;
}

absl::StatusOr<Cipher> DetectCipher(std::string_view bytes) {
  if (bytes.starts_with(kSm4Magic)) {
    return absl::UnimplementedError(
        "the file is encrypted with SM4-CBC; export it with AES-GCM or AES-CBC");
  }
  if (bytes.starts_with(kGcmMagic)) return Cipher::kAesGcm;
  return bytes.starts_with(kCbcMagic) ? Cipher::kAesCbc : Cipher::kNone;
}

absl::Status DecryptBlock(Cipher cipher, std::string_view key, std::string_view& bytes,
                          std::string& plain) {
  if (key.empty()) return absl::InvalidArgumentError("the file is encrypted, and no key is given");
  RETURN_IF_ERROR(CheckKey(key));
  if (!absl::ConsumePrefix(&bytes, MagicOf(cipher))) return Damaged();
  ASSIGN_OR_RETURN(const std::string_view stored_tag, Take(bytes, TagSize(cipher)));
  ASSIGN_OR_RETURN(std::string_view block, TakeField(bytes));
  ASSIGN_OR_RETURN(const std::string_view iv, TakeField(block));
  ASSIGN_OR_RETURN(const std::string_view encrypted, TakeField(block));
  if (iv.size() != kAesBlock || !block.empty()) return Damaged();
  std::string tag(stored_tag);
  // The tag tells which version's use of the IV is the right one.
  for (const std::string_view used : {UsedPart(cipher, iv), iv}) {
    if (Transform(cipher, /*encrypts=*/false, key, used, tag, encrypted, plain))
      return absl::OkStatus();
  }
  return absl::InvalidArgumentError("the key is wrong, or the encrypted file is damaged");
}

absl::Status Encrypt(Cipher cipher, std::string_view key, ByteSource plain, ByteSink sink) {
  RETURN_IF_ERROR(CheckKey(key));
  std::string block;
  RETURN_IF_ERROR(plain([&](std::string_view piece) {
    while (block.size() + piece.size() > kWrittenBlock) {
      const size_t room = kWrittenBlock - block.size();
      block += piece.substr(0, room);
      piece.remove_prefix(room);
      RETURN_IF_ERROR(EncryptBlock(cipher, key, block, sink));
      block.clear();
    }
    block += piece;
    return absl::OkStatus();
  }));
  return EncryptBlock(cipher, key, block, sink);
}

}  // namespace sporeport::mindir

/* Who may use a file. Most files inherit that from their folder. A private one has a list of its
 * own, which names no group that takes in the machine's other users. */
#include "base/os/windows/win32.h"

#include <sddl.h>
#include <wchar.h>

#include "base/os/file.h"

enum { RANDOM_LETTERS = 12, MOST_SECURITY_BYTES = 64 * 1024 + 1024 };

typedef union {
    TOKEN_USER user;
    TOKEN_OWNER owner;
    uint8_t room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} Identity;

typedef union {
    SECURITY_DESCRIPTOR aligned;
    uint8_t room[MOST_SECURITY_BYTES];
} Security;

static bool identify(HANDLE process, TOKEN_INFORMATION_CLASS kind, Identity *identity)
{
    HANDLE token = NULL;
    DWORD size;
    bool ok = OpenProcessToken(process, TOKEN_QUERY, &token) &&
              GetTokenInformation(token, kind, identity, sizeof *identity, &size);
    win32_close(token);
    return ok;
}

static bool is_own_user(PSID user)
{
    Identity own;
    return identify(GetCurrentProcess(), TokenUser, &own) && EqualSid(user, own.user.User.Sid);
}

bool win32_is_own_process(HANDLE process)
{
    Identity other;
    return identify(process, TokenUser, &other) && is_own_user(other.user.User.Sid);
}

static BOOL CALLBACK make_private_security(INIT_ONCE *once, void *unused, void **security)
{
    (void)once, (void)unused;
    Identity own;
    char *user, text[512];
    if (!identify(GetCurrentProcess(), TokenUser, &own) ||
        !ConvertSidToStringSidA(own.user.User.Sid, &user))
        return false;
    /* Protected from inheriting; full access, handed down, for the user and the system. */
    snprintf(text, sizeof text, "D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user);
    LocalFree(user);
    return ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1, security,
                                                                NULL);
}

PSECURITY_DESCRIPTOR win32_private_security(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    void *security;
    return win32_check(InitOnceExecuteOnce(&once, make_private_security, NULL, &security))
               ? security
               : NULL;
}

static bool read_security(HANDLE file, SECURITY_INFORMATION part, Security *security)
{
    DWORD size;
    return file && GetKernelObjectSecurity(file, part, security, sizeof *security, &size);
}

static bool read_security_at(const char *path, DWORD flags, SECURITY_INFORMATION part,
                             Security *security)
{
    HANDLE file = win32_open(path, READ_CONTROL, OPEN_EXISTING, flags, NULL);
    bool ok = read_security(file, part, security);
    win32_close(file);
    return ok;
}

bool os_is_own(const char *path)
{
    Security security;
    PSID owner;
    BOOL is_default;
    if (!read_security_at(path, FILE_FLAG_OPEN_REPARSE_POINT, OWNER_SECURITY_INFORMATION,
                          &security) ||
        !GetSecurityDescriptorOwner(&security, &owner, &is_default) || !owner)
        return false;
    /* What an administrator makes belongs to all administrators. */
    Identity usual;
    return is_own_user(owner) || (identify(GetCurrentProcess(), TokenOwner, &usual) &&
                                  EqualSid(owner, usual.owner.Owner));
}

static bool lets_all_read(ACCESS_ALLOWED_ACE *entry)
{
    PSID group = &entry->SidStart;
    return entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
           (entry->Mask & (FILE_READ_DATA | GENERIC_READ | GENERIC_ALL)) &&
           (IsWellKnownSid(group, WinWorldSid) || IsWellKnownSid(group, WinBuiltinUsersSid) ||
            IsWellKnownSid(group, WinAuthenticatedUserSid));
}

static OsExcluded excluded_by(Security *security)
{
    ACL *list;
    BOOL has_list, is_default;
    if (!GetSecurityDescriptorDacl(security, &has_list, &list, &is_default) || !has_list || !list)
        return 0;
    void *entry;
    for (DWORD i = 0; GetAce(list, i, &entry); i++)
        if ((((ACE_HEADER *)entry)->AceFlags & INHERITED_ACE) || lets_all_read(entry))
            return 0;
    return OS_EXCLUDE_ALL;
}

OsExcluded os_excluded_from(const char *path)
{
    Security security;
    OsStatus status;
    bool is_known = os_status(path, &status) && status.kind == OS_KIND_FILE &&
                    read_security_at(path, 0, DACL_SECURITY_INFORMATION, &security);
    return is_known ? excluded_by(&security) : 0;
}

OsExcluded os_excluded_from_open(int fd)
{
    Security security;
    OsStatus status;
    bool is_known = os_status_of_open(fd, &status) && status.kind == OS_KIND_FILE &&
                    !status.is_nameless &&
                    read_security(win32_handle(fd), DACL_SECURITY_INFORMATION, &security);
    return is_known ? excluded_by(&security) : 0;
}

static bool write_security(const char *path, PSECURITY_DESCRIPTOR security)
{
    HANDLE file =
        security ? win32_open(path, WRITE_DAC | READ_CONTROL, OPEN_EXISTING, 0, NULL) : NULL;
    bool ok =
        file && win32_check(SetKernelObjectSecurity(file, DACL_SECURITY_INFORMATION, security));
    win32_close(file);
    return ok;
}

bool os_make_private(const char *path)
{
    return write_security(path, win32_private_security());
}

/* adb.exe gives a device the mode that it makes up for every writable file. */
bool os_make_readable_by_all(int fd)
{
    (void)fd;
    return true;
}

int os_create_like(const char *path, const char *model)
{
    Security security;
    bool has_model = read_security_at(model, 0, DACL_SECURITY_INFORMATION, &security);
    return win32_adopt(win32_open(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, 0,
                                  has_model ? &security : NULL));
}

/* What a new file beside `path` inherits, found by making one. */
static bool read_inherited_security(const char *path, Security *security)
{
    size_t folder = strlen(path);
    while (folder > os_root_length(path) && !os_is_separator(path[folder - 1]))
        folder--;
    size_t size = folder + sizeof ".sonde-" + RANDOM_LETTERS;
    char *sample = malloc(size);
    HANDLE file = NULL;
    if (sample) {
        snprintf(sample, size, "%.*s.sonde-%*s", (int)folder, path, RANDOM_LETTERS, "");
        if (win32_randomise(sample, RANDOM_LETTERS))
            file = win32_open(sample, GENERIC_READ, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    }
    bool ok = read_security(file, DACL_SECURITY_INFORMATION, security);
    win32_close(file);
    free(sample);
    return ok;
}

/* A moved file keeps what it inherited from its private folder, so any failure leaves it private.
 */
bool os_replace(const char *from, const char *to, OsExcluded excluded)
{
    Security security;
    if (excluded) {
        os_make_private(from);
    } else if (read_security_at(to, 0, DACL_SECURITY_INFORMATION, &security) ||
               read_inherited_security(to, &security)) {
        /* So that it goes on following its folder. */
        SetSecurityDescriptorControl(&security, SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERIT_REQ);
        write_security(from, &security);
    }
    return os_rename(from, to);
}

# The compiler and flags for PORT, which is windows, arm64 or macos.
ifeq ($(PORT),windows)
override CC = x86_64-w64-mingw32-gcc-posix
override AR = x86_64-w64-mingw32-ar
WINDRES = x86_64-w64-mingw32-windres
TARGET_FLAGS = -mno-ms-bitfields -D_WIN32_WINNT=0x0A00 -Duid_t=unsigned -Dgid_t=unsigned
else ifeq ($(PORT)-$(shell uname),macos-Darwin)
TARGET_FLAGS = -arch arm64 -mmacosx-version-min=11.0
else
override CC = $(ZIG) cc
override AR = $(ZIG) ar
TARGET_FLAGS = -target $(if $(filter arm64,$(PORT)),aarch64-linux-musl,aarch64-macos.11.0) -UNDEBUG -g0 \
	-fno-sanitize=undefined
endif

# Arithmetic and chars as on x86-64 Linux, so that the results are the same to the byte.
TARGET_FLAGS += -ffp-contract=off -fsigned-char -ffunction-sections -fdata-sections

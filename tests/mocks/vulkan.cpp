// Stands in front of the Vulkan loader that REAL_LOADER names, and lists its first adapter twice.
//
// MOCK_FAULT breaks the first device that is opened: `swapchain` refuses it one, `device` loses it
// when it asks for one, and `present` loses every surface that it presents to. On any device, the
// surface is lost when a file `lose-surface` appears, which is then removed. A lost surface stays so
// until another is created. Each frame that is presented adds a byte to `presented.log`.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace {
using Handle = void*;
using Pointer = const void*;
using Lookup = void* (*)(Handle, const char*);

constexpr int SUCCESS = 0, INITIALIZATION_FAILED = -3, DEVICE_LOST = -4, SURFACE_LOST = -1000000000;

int devices_opened = 0;
bool is_surface_lost = false;

bool has_fault(const char* name) {
    const char* fault = getenv("MOCK_FAULT");
    return devices_opened == 1 && fault && !strcmp(fault, name);
}

// The loader's function that a mock stands for.
template <auto mock>
decltype(mock) real = nullptr;

template <auto mock>
void intercept(const char* mocked, const char* name, void*& function) {
    if (!function || strcmp(mocked, name)) return;
    real<mock> = reinterpret_cast<decltype(mock)>(function);
    function = reinterpret_cast<void*>(mock);
}

int enumerate(Handle instance, uint32_t* count, Handle* adapters) {
    if (adapters) {
        uint32_t one = 1;
        real<enumerate>(instance, &one, adapters);
        adapters[1] = adapters[0];
    }
    *count = 2;
    return SUCCESS;
}

int create_device(Handle adapter, Pointer info, Pointer allocator, Handle* device) {
    devices_opened++;
    return real<create_device>(adapter, info, allocator, device);
}

int create_surface(Handle instance, Pointer info, Pointer allocator, Handle* surface) {
    is_surface_lost = false;
    return real<create_surface>(instance, info, allocator, surface);
}

int create_swapchain(Handle device, Pointer info, Pointer allocator, Handle* swapchain) {
    if (has_fault("swapchain")) return INITIALIZATION_FAILED;
    if (has_fault("device")) return DEVICE_LOST;
    if (is_surface_lost) return SURFACE_LOST;
    return real<create_swapchain>(device, info, allocator, swapchain);
}

int acquire(Handle device, Handle swapchain, uint64_t timeout, Handle semaphore, Handle fence, uint32_t* image) {
    is_surface_lost |= remove("lose-surface") == 0;
    return is_surface_lost ? SURFACE_LOST : real<acquire>(device, swapchain, timeout, semaphore, fence, image);
}

int present(Handle queue, Pointer info) {
    is_surface_lost |= has_fault("present");
    if (is_surface_lost) return SURFACE_LOST;
    FILE* log = fopen("presented.log", "a");
    fputc('.', log);
    fclose(log);
    return real<present>(queue, info);
}

void* device_function(Handle device, const char* name) {
    void* function = real<device_function>(device, name);
    intercept<create_swapchain>("vkCreateSwapchainKHR", name, function);
    intercept<acquire>("vkAcquireNextImageKHR", name, function);
    intercept<present>("vkQueuePresentKHR", name, function);
    return function;
}
}  // namespace

extern "C" void* vkGetInstanceProcAddr(Handle instance, const char* name) {
    // Closed when the mock is, or the next search for this name would find the loader itself.
    static std::unique_ptr<void, int (*)(void*)> loader(dlopen(getenv("REAL_LOADER"), RTLD_NOW | RTLD_DEEPBIND), dlclose);
    void* function = reinterpret_cast<Lookup>(dlsym(loader.get(), "vkGetInstanceProcAddr"))(instance, name);
    intercept<enumerate>("vkEnumeratePhysicalDevices", name, function);
    intercept<create_device>("vkCreateDevice", name, function);
    intercept<create_surface>("vkCreateXlibSurfaceKHR", name, function);
    intercept<device_function>("vkGetDeviceProcAddr", name, function);
    return function;
}

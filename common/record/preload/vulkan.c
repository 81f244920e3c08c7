/* The Vulkan layer, which marks presents. layer.json tells the loader of it. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "record/preload/preload.h"

/* What is known of an instance, a device or a swapchain. */
struct object {
	struct object *next;
	uint64_t key;
	PFN_vkGetInstanceProcAddr get_instance_function;
	PFN_vkGetDeviceProcAddr get_device_function;
	PFN_vkQueuePresentKHR present;
	PFN_vkCreateSwapchainKHR create_swapchain;
	VkInstance instance;
	uint64_t surface;
};

/* The loader's keys are its addresses, which it uses again, so the lists stay short. */
static struct object *dispatchers, *swapchains;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* An instance shares it with its physical devices, and a device with its queues. */
static uint64_t dispatch_key(const void *handle)
{
	return *(const uintptr_t *)handle;
}

static struct object *find_locked(struct object *list, uint64_t key)
{
	while (list && list->key != key)
		list = list->next;
	return list;
}

/* Zeroed when it is unknown. */
static struct object recall(struct object *const *list, uint64_t key)
{
	pthread_mutex_lock(&lock);
	const struct object *found = find_locked(*list, key);
	struct object copy = found ? *found : (struct object){ 0 };
	pthread_mutex_unlock(&lock);
	return copy;
}

static VkResult remember(struct object **list, struct object object)
{
	pthread_mutex_lock(&lock);
	struct object *known = find_locked(*list, object.key);
	struct object *place = known ? known : malloc(sizeof(object));
	if (place) {
		object.next = known ? known->next : *list;
		*place = object;
		*list = known ? *list : place;
	}
	pthread_mutex_unlock(&lock);
	return place ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* The loader's structures for instances and for devices start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *link = chain;
	while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
		link = link->pNext;
	return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *instance)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result =
		((PFN_vkCreateInstance)get(NULL, "vkCreateInstance"))(info, allocator, instance);
	if (result != VK_SUCCESS)
		return result;
	return remember(&dispatchers, (struct object){ .key = dispatch_key(*instance),
						       .get_instance_function = get,
						       .instance = *instance });
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *device)
{
	VkLayerDeviceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	VkInstance instance = recall(&dispatchers, dispatch_key(physical)).instance;
	PFN_vkCreateDevice create =
		(PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
			instance, "vkCreateDevice");
	PFN_vkGetDeviceProcAddr get = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = create(physical, info, allocator, device);
	if (result != VK_SUCCESS)
		return result;
	struct object known = { .key = dispatch_key(*device), .get_device_function = get };
	known.present = (PFN_vkQueuePresentKHR)get(*device, "vkQueuePresentKHR");
	known.create_swapchain = (PFN_vkCreateSwapchainKHR)get(*device, "vkCreateSwapchainKHR");
	return remember(&dispatchers, known);
}

/* A window keeps its surface when a resize replaces its swapchain. */
static VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
				 const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
	PFN_vkCreateSwapchainKHR real = recall(&dispatchers, dispatch_key(device)).create_swapchain;
	VkResult result = real ? real(device, info, allocator, swapchain) : VK_ERROR_DEVICE_LOST;
	if (result == VK_SUCCESS)
		remember(&swapchains, (struct object){ .key = (uint64_t)*swapchain,
						       .surface = (uint64_t)info->surface });
	return result;
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	static const char name[] = "vkQueuePresentKHR";
	PFN_vkQueuePresentKHR real = recall(&dispatchers, dispatch_key(queue)).present;
	if (!real)
		return VK_ERROR_DEVICE_LOST;
	if (!marked_call_enter())
		return real(queue, info);
	for (uint32_t i = 0; i < info->swapchainCount; i++)
		post_text(MESSAGE_PRESENT,
			  recall(&swapchains, (uint64_t)info->pSwapchains[i]).surface, name,
			  sizeof(name) - 1);
	VkResult result = real(queue, info);
	for (uint32_t i = 0; i < info->swapchainCount; i++)
		post(MESSAGE_PRESENT_END, 0);
	marked_call_leave();
	return result;
}

static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name);

/* A function that the next layer lacks stays missing. */
static PFN_vkVoidFunction with_hook(const char *name, PFN_vkVoidFunction next)
{
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)get_device_function;
	if (next && strcmp(name, "vkQueuePresentKHR") == 0)
		return (PFN_vkVoidFunction)present;
	if (next && strcmp(name, "vkCreateSwapchainKHR") == 0)
		return (PFN_vkVoidFunction)create_swapchain;
	return next;
}

static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name)
{
	PFN_vkGetDeviceProcAddr get =
		recall(&dispatchers, dispatch_key(device)).get_device_function;
	return with_hook(name, get ? get(device, name) : NULL);
}

static PFN_vkVoidFunction get_instance_function(VkInstance instance, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)get_instance_function;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	PFN_vkGetInstanceProcAddr get =
		instance ? recall(&dispatchers, dispatch_key(instance)).get_instance_function
			 : NULL;
	return with_hook(name, get ? get(instance, name) : NULL);
}

EXPORTED VkResult samplepipe_negotiate(VkNegotiateLayerInterface *interface);

VkResult samplepipe_negotiate(VkNegotiateLayerInterface *interface)
{
	enum { INTERFACE_VERSION = 2 };
	if (interface->loaderLayerInterfaceVersion < INTERFACE_VERSION)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = INTERFACE_VERSION;
	interface->pfnGetInstanceProcAddr = get_instance_function;
	interface->pfnGetDeviceProcAddr = get_device_function;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}

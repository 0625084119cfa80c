// SPDX-License-Identifier: GPL-2.0
/*
 * We use rxe's driver ID, so that its provider in rdma-core drives us. rxe takes
 * every device with that ID for one of its own, and would corrupt ours on the
 * first netdev event. So whichever module comes second must fail to load.
 */

#include <linux/module.h>

#include "rxe_exclusion.h"

#define RXE_MODULE	"rdma_rxe"

static int refuse_to_load(const char *loaded)
{
	pr_err("%s and %s share a driver ID and cannot be loaded together: unload %s first\n",
	       KBUILD_MODNAME, RXE_MODULE, loaded);
	return -EBUSY;
}

static int module_event(struct notifier_block *nb, unsigned long state, void *ptr)
{
	const struct module *mod = ptr;

	if (state != MODULE_STATE_COMING || strcmp(mod->name, RXE_MODULE))
		return NOTIFY_DONE;
	return notifier_from_errno(refuse_to_load(KBUILD_MODNAME));
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

/* find_module() is not exported, so look in our own kset, which is /sys/module. */
int weir_rxe_exclusion_check(void)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, RXE_MODULE);

	kobject_put(kobj);
	return kobj || IS_BUILTIN(CONFIG_RDMA_RXE) ? refuse_to_load(RXE_MODULE) : 0;
}

int weir_rxe_exclusion_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;

	err = weir_rxe_exclusion_check();
	if (err)
		weir_rxe_exclusion_exit();
	return err;
}

void weir_rxe_exclusion_exit(void)
{
	unregister_module_notifier(&module_notifier);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The DCB netlink operations, which dcb(8), weirctl and lldpad use. The DCB core calls
 * them under RTNL, and validates almost nothing.
 */

#include <linux/moduleparam.h>
#include <net/dcbnl.h>

#include "port.h"

#define DCBX_MODE	(DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)

/*
 * struct ieee_maxrate holds kb/s. But the dcb tool of iproute2 before 6.18 puts bytes a
 * second there, and nothing in a request tells the two apart.
 */
static bool maxrate_kbps = true;
module_param(maxrate_kbps, bool, 0644);
MODULE_PARM_DESC(maxrate_kbps,
		 "DCB maxrates are in kb/s (default); 0 for the bytes a second of dcb before 6.18");

/* The value in struct ieee_maxrate that stands for 1 kb/s */
static u32 maxrate_unit(void)
{
	return READ_ONCE(maxrate_kbps) ? 1 : 1000 / BITS_PER_BYTE;
}

static int dcb_refuse(const struct net_device *dev, int err, const char *reason)
{
	swdcb_port_report_error(netdev_priv(dev), reason, NULL);
	return err;
}

static int swdcb_getpfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	const struct swdcb_port *port = netdev_priv(dev);
	int prio;

	pfc->pfc_cap = SWDCB_PRIOS;
	pfc->pfc_en = swdcb_config(port)->pfc;
	pfc->delay = swdcb_config(port)->pfc_delay;
	pfc->mbc = port->macsec_bypass;
	for (prio = 0; prio < SWDCB_PRIOS; prio++) {
		pfc->requests[prio] = swdcb_prio_counter(port, prio, SWDCB_TX_PAUSE);
		pfc->indications[prio] = swdcb_prio_counter(port, prio, SWDCB_RX_PAUSE);
	}
	return 0;
}

static int swdcb_setpfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config;

	if (pfc->mbc > 1)
		return dcb_refuse(dev, -EINVAL, "MACsec bypass is either 0 or 1");
	config = swdcb_port_copy_config(port);
	if (!config)
		return -ENOMEM;

	config->pfc = pfc->pfc_en;
	config->pfc_delay = pfc->delay;
	port->macsec_bypass = pfc->mbc;
	return swdcb_port_commit_config(port, config, NULL);
}

static int swdcb_getets(struct net_device *dev, struct ieee_ets *ets)
{
	const struct swdcb_port *port = netdev_priv(dev);

	*ets = port->ets;
	ets->ets_cap = SWDCB_PRIOS;
	ets->cbs = 0;
	return 0;
}

static int check_ets(const struct net_device *dev, const struct ieee_ets *ets)
{
	int i;

	if (ets->willing > 1)
		return dcb_refuse(dev, -EINVAL, "The willing bit is either 0 or 1");

	for (i = 0; i < SWDCB_PRIOS; i++) {
		if (ets->tc_tsa[i] != IEEE_8021QAZ_TSA_STRICT &&
		    ets->tc_tsa[i] != IEEE_8021QAZ_TSA_ETS)
			return dcb_refuse(dev, -EOPNOTSUPP, "A class is either strict or ETS");
		if (ets->tc_reco_tsa[i] > IEEE_8021QAZ_TSA_ETS &&
		    ets->tc_reco_tsa[i] != IEEE_8021QAZ_TSA_VENDOR)
			return dcb_refuse(dev, -EINVAL, "The recommended algorithm is reserved");
		if (max3(ets->tc_tx_bw[i], ets->tc_rx_bw[i], ets->tc_reco_bw[i]) > 100)
			return dcb_refuse(dev, -EINVAL, "A share is at most 100 per cent");
		if (ets->reco_prio_tc[i] >= SWDCB_PRIOS)
			return dcb_refuse(dev, -EINVAL, "There are only traffic classes 0 to 7");
	}
	return 0;
}

static void copy_ets(struct swdcb_sched_config *config, const struct ieee_ets *ets,
		     const u8 *share)
{
	int tc;

	memcpy(config->prio_tc, ets->prio_tc, sizeof(config->prio_tc));
	memcpy(config->share, share, sizeof(config->share));
	config->ets = 0;
	for (tc = 0; tc < SWDCB_PRIOS; tc++)
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS)
			config->ets |= BIT(tc);
}

static int swdcb_setets(struct net_device *dev, struct ieee_ets *ets)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config;
	int err = check_ets(dev, ets);

	if (err)
		return err;
	config = swdcb_port_copy_config(port);
	if (!config)
		return -ENOMEM;

	copy_ets(&config->tx, ets, ets->tc_tx_bw);
	copy_ets(&config->rx, ets, ets->tc_rx_bw);
	err = swdcb_port_commit_config(port, config, NULL);
	if (!err)
		port->ets = *ets;
	return err;
}

static int swdcb_getmaxrate(struct net_device *dev, struct ieee_maxrate *maxrate)
{
	const struct swdcb_config *config = swdcb_config(netdev_priv(dev));
	u64 unit = maxrate_unit();
	int tc;

	for (tc = 0; tc < SWDCB_PRIOS; tc++)
		maxrate->tc_maxrate[tc] = config->tx.maxrate[tc] * unit;
	return 0;
}

static int swdcb_setmaxrate(struct net_device *dev, struct ieee_maxrate *maxrate)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config = swdcb_port_copy_config(port);
	u32 unit = maxrate_unit();
	int tc;

	if (!config)
		return -ENOMEM;

	for (tc = 0; tc < SWDCB_PRIOS; tc++) {
		u64 rate = div_u64(maxrate->tc_maxrate[tc], unit);

		if (rate > U32_MAX || (!rate && maxrate->tc_maxrate[tc])) {
			kfree(config);
			return dcb_refuse(dev, -ERANGE, "A maxrate is from 1 kb/s to 4,294 Gb/s");
		}
		config->tx.maxrate[tc] = rate;
	}
	return swdcb_port_commit_config(port, config, NULL);
}

static int swdcb_getbuffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	const struct swdcb_config *config = swdcb_config(netdev_priv(dev));

	memcpy(buffer->prio2buffer, config->prio_buffer, sizeof(buffer->prio2buffer));
	memcpy(buffer->buffer_size, config->buffer_size, sizeof(buffer->buffer_size));
	buffer->total_size = swdcb_sum_prios(config->buffer_size, U8_MAX);
	return 0;
}

static int swdcb_setbuffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config = swdcb_port_copy_config(port);

	if (!config)
		return -ENOMEM;

	memcpy(config->prio_buffer, buffer->prio2buffer, sizeof(config->prio_buffer));
	memcpy(config->buffer_size, buffer->buffer_size, sizeof(config->buffer_size));
	return swdcb_port_commit_config(port, config, NULL);
}

/*
 * Change both copies of the APP table. Other drivers and user space read the DCB
 * core's. The data path reads the port's own, which needs no lock.
 */
static int change_apps(struct net_device *dev, struct dcb_app *app, bool add)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config = swdcb_port_copy_config(port);
	int err;

	if (!config)
		return -ENOMEM;

	if (add)
		err = swdcb_apps_add(&config->apps, app) ?: dcb_ieee_setapp(dev, app);
	else
		err = swdcb_apps_del(&config->apps, app) ?: dcb_ieee_delapp(dev, app);
	if (!err)
		return swdcb_port_commit_config(port, config, NULL);

	kfree(config);
	if (err == -EINVAL)
		return dcb_refuse(dev, err,
				  "An APP entry's priority or protocol is out of range");
	if (err == -ENOSPC)
		return dcb_refuse(dev, err,
				  "A port has at most " __stringify(SWDCB_MAX_APPS) " APP entries");
	return err;
}

static int swdcb_setapp(struct net_device *dev, struct dcb_app *app)
{
	return change_apps(dev, app, true);
}

static int swdcb_delapp(struct net_device *dev, struct dcb_app *app)
{
	return change_apps(dev, app, false);
}

/* Without this operation, the core would add CEE entries to its table unknown to the port. */
static int swdcb_cee_setapp(struct net_device *dev, u8 type, u16 id, u8 prio)
{
	return -EOPNOTSUPP;
}

#ifdef HAVE_DCB_APPTRUST
static int swdcb_getapptrust(struct net_device *dev, u8 *selectors, int *count)
{
	const struct swdcb_apps *apps = &swdcb_config(netdev_priv(dev))->apps;

	memcpy(selectors, apps->trusted, apps->nr_trusted);
	*count = apps->nr_trusted;
	return 0;
}

static int swdcb_setapptrust(struct net_device *dev, u8 *selectors, int count)
{
	struct swdcb_port *port = netdev_priv(dev);
	struct swdcb_config *config = swdcb_port_copy_config(port);

	if (!config)
		return -ENOMEM;
	if (!swdcb_apps_trust(&config->apps, selectors, count))
		return swdcb_port_commit_config(port, config, NULL);

	kfree(config);
	return dcb_refuse(dev, -EINVAL, "An APP selector is unknown");
}
#endif

#ifdef HAVE_DCB_REWRITE
/*
 * Without this operation, the core would store rewrite entries that have no effect,
 * and keep them even after the port has gone.
 */
static int swdcb_setrewr(struct net_device *dev, struct dcb_app *app)
{
	return -EOPNOTSUPP;
}
#endif

/*
 * The port has been registered in a namespace. If it moved there, the DCB core has
 * dropped its APP entries, so add them again. The core keys entries by ifindex alone:
 * if the move changed the port's index, requests could reach another device's entries,
 * so DCB netlink is turned off instead.
 */
void swdcb_dcb_enter_netns(struct swdcb_port *port)
{
	const struct swdcb_apps *apps = &swdcb_config(port)->apps;
	unsigned int i;

	if (port->dev->ifindex != port->ifindex) {
		net_warn_ratelimited("%s: DCB netlink is off, since the port has lost its index\n",
				     port->dev->name);
		port->dev->dcbnl_ops = NULL;
		return;
	}

	port->dev->dcbnl_ops = &swdcb_dcb_ops;
	for (i = 0; i < apps->count; i++) {
		struct dcb_app app = apps->entries[i];

		if (dcb_ieee_setapp(port->dev, &app))
			net_warn_ratelimited("%s: an APP entry is in force but not listed\n",
					     port->dev->name);
	}
}

static u8 swdcb_getdcbx(struct net_device *dev)
{
	return DCBX_MODE;
}

/* The port has no DCBX agent of its own, and no CEE. A non-zero result is a refusal. */
static u8 swdcb_setdcbx(struct net_device *dev, u8 mode)
{
	if (!mode || mode & ~DCBX_MODE)
		return dcb_refuse(dev, 1, "The only DCBX mode is host ieee");
	return 0;
}

const struct dcbnl_rtnl_ops swdcb_dcb_ops = {
	.ieee_getpfc		= swdcb_getpfc,
	.ieee_setpfc		= swdcb_setpfc,
	.ieee_getets		= swdcb_getets,
	.ieee_setets		= swdcb_setets,
	.ieee_getmaxrate	= swdcb_getmaxrate,
	.ieee_setmaxrate	= swdcb_setmaxrate,
	.ieee_setapp		= swdcb_setapp,
	.ieee_delapp		= swdcb_delapp,
	.setapp			= swdcb_cee_setapp,
#ifdef HAVE_DCB_APPTRUST
	.dcbnl_getapptrust	= swdcb_getapptrust,
	.dcbnl_setapptrust	= swdcb_setapptrust,
#endif
#ifdef HAVE_DCB_REWRITE
	.dcbnl_setrewr		= swdcb_setrewr,
#endif
	.getdcbx		= swdcb_getdcbx,
	.setdcbx		= swdcb_setdcbx,
	.dcbnl_getbuffer	= swdcb_getbuffer,
	.dcbnl_setbuffer	= swdcb_setbuffer,
};

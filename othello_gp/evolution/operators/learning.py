import os, time, collections
import numpy as np
from othello_gp.evolution.operators.imitation import *
from othello_gp.evolution.operators.imitation import _LARGEST
from othello_gp.evolution.operators.pruning import *
from othello_gp.evolution.operators.pruning import _distinct, _RIDGE
from othello_gp.evolution.operators.synthesis import *
T=collections.Counter(); LOG={}
_ROUNDS=int(os.environ.get("RO",3)); _SHORT=int(os.environ.get("SH",40)); _EVERY=int(os.environ.get("EV",5))

def tick(k,t=[0]):
    n=time.process_time(); T[k]+=n-t[0]; t[0]=n

def standardised(m):
    usable = (m.variances > 1e-12) & (m.variances < _LARGEST**2)
    scales = np.where(usable, m.variances, np.inf) ** -0.5
    cov = np.where(np.outer(usable[:len(m.covariances)], usable), m.covariances, 0)
    return cov * np.outer(scales[:len(cov)], scales), np.where(usable, m.slopes + m.with_sum, 0) * scales, scales

def merits(overlaps, likeness, sizes, room):
    """overlaps: K x all"""
    k=len(overlaps)
    inverse=np.linalg.inv(overlaps[:,:k]+_RIDGE*np.eye(k)); w=inverse@likeness[:k]
    B=inverse@overlaps; rest=np.maximum(1+_RIDGE-(B*overlaps).sum(0),10*_RIDGE)
    u=(likeness-w@overlaps)/rest; gains=u*u*rest
    price=np.min(w*w/np.diag(inverse)/sizes[:k]) if k else 0
    losses=(w[:,None]-B*u)**2/(np.diag(inverse)[:,None]+B*B/rest)
    saved=(price*sizes[:k,None]-losses).max(0,initial=0)
    return gains-price*sizes+saved, price

def learn_terms(tree, toolbox, new, term_nodes, room):
    tick("other")
    language, arena = toolbox.language, toolbox.arena
    positions = arena.positions(toolbox.setup.positions); tick("positions")
    own = _distinct(features_of(tree, language)); terms=[e.nodes for e in own]
    few = Imitation(positions.take(np.arange(len(positions.counts)) % _EVERY == 0), tree, language)
    full = Imitation(positions, tree, language); tick("model")
    seen, best = set(terms), []
    for _ in range(_ROUNDS):
        fresh=[]
        for t in bred_terms(terms+best[:len(terms)//2+5], toolbox, term_nodes, new//_ROUNDS):
            if t not in seen and len(terms_of(t))==1: seen.add(t); fresh.append(t)
        tick("breed"); T["n"]+=len(fresh)
        cands=terms+best+fresh
        o,l,s=standardised(few.moments(cands,len(terms)))
        m,_=merits(o,l,sizes_of(cands),room); m[s==0]=-np.inf
        order=np.argsort(-m[len(terms):].round(10),kind="stable")
        _,first=np.unique(np.abs(l[len(terms):][order]).round(9),return_index=True)
        best=[cands[len(terms)+i] for i in order[np.sort(first)][:_SHORT]]; tick("screen")
        arena.count_positions(len(cands)*len(few.positions.counts)/10)
    features=_distinct([*own,*as_features(best,language)]); tick("simplify")
    nodes=[f.nodes for f in features]
    o,l,s=standardised(full.moments(nodes,len(nodes))); tick("full")
    arena.count_positions(len(nodes)*len(positions.counts)/10)
    r=Regression(o,l,features,room,float(os.environ.get("NE",2))/len(positions.counts))
    fit=r.shrunk(list(range(len(own))))
    while True:
        idx=fit.chosen+[i for i in range(len(nodes)) if i not in fit.chosen]
        m,price=merits(o[np.ix_(fit.chosen,idx)],l[idx],r.sizes[idx],room)
        val=lambda f: f.explained-price*r.sizes[f.chosen].sum()*(r.sizes[fit.chosen].sum()>room-10)
        k=len(fit.chosen)
        tries=[idx[k+i] for i in np.argsort(-m[k:])[:8]]
        better=max((r.shrunk([*fit.chosen,t]) for t in tries),key=val,default=fit)
        if val(better)<=val(fit)+r.negligible or better.explained+r.negligible*4<fit.explained: break
        fit=better
        if (T.update(steps=1) or T["steps"])%60==0: break
    tick("stepwise"); LOG["loss"]=full.loss
    return written(fit,features,s[fit.chosen],language)
